#include "haversack/grpc_transport.h"

#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/grpcpp.h>

#include <cstdlib>

namespace haversack {
namespace {

using Deadline = std::chrono::system_clock::time_point;

Deadline After(Duration time) {
  return std::chrono::system_clock::now() + std::chrono::duration_cast<Deadline::duration>(time);
}

std::shared_ptr<grpc::Channel> Connect(const std::string& address, const GrpcOptions& options) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  // gRPC's own back-off grows to two minutes, which would outlast any restart.
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  // A connection that dies without closing would otherwise swallow every later call.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 6000);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 5000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  arguments.SetInt(GRPC_ARG_DNS_MIN_TIME_BETWEEN_RESOLUTIONS_MS, 1000);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // Its own retries would not say their age.
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetServiceConfigJSON(
      R"({"loadBalancingConfig": [{"round_robin": {}}], "healthCheckConfig": {"serviceName": ""}})");
  const bool is_secure = options.use_tls || !options.authority.empty() || !options.certificate.empty();
  const auto credentials = is_secure
                               ? grpc::SslCredentials({options.authority, options.private_key, options.certificate})
                               : grpc::InsecureChannelCredentials();
  return grpc::CreateCustomChannel(address, credentials, arguments);
}

std::string StatusName(grpc::StatusCode code) {
  if (code == grpc::UNAVAILABLE || code == grpc::RESOURCE_EXHAUSTED) return "unavailable";
  return code == grpc::UNKNOWN || code == grpc::INTERNAL ? "internal" : "";
}

// A call of either kind, since on the wire a unary one is a stream of one message.
class GrpcStream final : public Stream {
 public:
  GrpcStream(grpc::GenericStub& stub, const Request& request, Deadline deadline = Deadline::max()) {
    for (const auto& [name, value] : request.headers) context_.AddMetadata(name, value);
    context_.set_deadline(deadline);
    context_.set_initial_metadata_corked(true);  // So that starting is no step of its own.
    call_ = stub.PrepareCall(&context_, request.path, &queue_);
    call_->StartCall(nullptr);
    const grpc::Slice body(request.body);
    call_->WriteLast(grpc::ByteBuffer(&body, 1), {}, this);
  }

  ~GrpcStream() override {
    Cancel();
    if (!is_finished_) Finish();
    queue_.Shutdown();
    while (Await(Deadline::max())) {
    }
  }

  Result<std::string> Read(Duration patience) override {
    const Deadline deadline = After(patience);
    if (std::optional<std::string> message = Next(deadline)) return *std::move(message);
    const std::optional<Error> error = Finish();
    if (std::chrono::system_clock::now() >= deadline) return Error::NoAnswer("no answer came in time");
    return error.value_or(Error::NoAnswer("the stream ended"));
  }

  void Cancel() override { context_.TryCancel(); }

  std::optional<std::string> Next(Deadline deadline) {
    if (std::exchange(is_writing_, false)) Await(deadline);
    grpc::ByteBuffer buffer;
    grpc::Slice whole;
    call_->Read(&buffer, this);
    if (!Await(deadline) || !buffer.DumpToSingleSlice(&whole).ok()) return std::nullopt;
    return std::string(whole.begin(), whole.end());
  }

  std::optional<Error> Finish() {
    if (std::exchange(is_writing_, false)) Await(Deadline::max());
    grpc::Status status;
    call_->Finish(&status, this);
    Await(Deadline::max());
    is_finished_ = true;
    if (status.ok()) return std::nullopt;
    Error error =
        Error::FromService(Trailer("haversack-reason"), StatusName(status.error_code()), status.error_message());
    if (const std::string index = Trailer("haversack-operation"); !index.empty())
      error.operation = std::atoi(index.c_str());
    error.revision = std::strtoull(Trailer("haversack-revision").c_str(), nullptr, 10);
    return error;
  }

 private:
  // Waits for the one step that is under way, and returns whether it succeeded. At the deadline it cancels the call.
  bool Await(Deadline deadline) {
    void* tag = nullptr;
    bool ok = false;
    const auto result = queue_.AsyncNext(&tag, &ok, deadline);
    if (result != grpc::CompletionQueue::TIMEOUT) return result == grpc::CompletionQueue::GOT_EVENT && ok;
    Cancel();
    return Await(Deadline::max());
  }

  std::string Trailer(const char* name) const {
    const auto& trailers = context_.GetServerTrailingMetadata();
    const auto found = trailers.find(name);
    return found == trailers.end() ? "" : std::string(found->second.begin(), found->second.end());
  }

  grpc::CompletionQueue queue_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::GenericClientAsyncReaderWriter> call_;
  bool is_writing_ = true;
  bool is_finished_ = false;
};

class GrpcTransport final : public Transport {
 public:
  explicit GrpcTransport(const GrpcOptions& options)
      : inventory_(Connect(options.inventory_address, options)), loot_(Connect(options.loot_address, options)) {}

  Result<std::string> Call(const Request& request, Duration timeout) override {
    GrpcStream call(StubFor(request), request, After(timeout));
    std::optional<std::string> answer = call.Next(Deadline::max());
    if (const std::optional<Error> error = call.Finish()) return *error;
    if (!answer) return Error::NoAnswer("the answer is not the service's");
    return *std::move(answer);
  }

  std::unique_ptr<Stream> Open(const Request& request) override {
    return std::make_unique<GrpcStream>(StubFor(request), request);
  }

 private:
  grpc::GenericStub& StubFor(const Request& request) { return request.IsForLoot() ? loot_ : inventory_; }

  grpc::GenericStub inventory_;
  grpc::GenericStub loot_;
};

}  // namespace

std::unique_ptr<Transport> MakeGrpcTransport(const GrpcOptions& options) {
  return std::make_unique<GrpcTransport>(options);
}

}  // namespace haversack
