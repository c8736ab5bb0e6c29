"""The baseline: a grpcio server, set up as the services are, whose one handler does nothing."""

import grpc
import uvloop

SERVICE = "benchmarks.Baseline"
METHOD = "Nothing"


async def nothing(_request: bytes, _context: object) -> bytes:
    return b""


async def serve() -> None:
    handler: grpc.RpcMethodHandler[bytes, bytes] = grpc.unary_unary_rpc_method_handler(nothing)
    server = grpc.aio.server(handlers=[grpc.method_handlers_generic_handler(SERVICE, {METHOD: handler})])
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    print(f"listening on 127.0.0.1:{port}", flush=True)
    await server.wait_for_termination()


if __name__ == "__main__":
    uvloop.run(serve())
