// The transport for programs that can link gRPC.
#pragma once

#include "haversack/transport.h"

namespace haversack {

struct GrpcOptions {
  std::string inventory_address = "127.0.0.1:50051";
  std::string loot_address = "127.0.0.1:50052";
  bool use_tls = false;
  // PEM text. An empty authority trusts those that gRPC does. The other two are for mutual TLS.
  std::string authority = {};
  std::string certificate = {};
  std::string private_key = {};
};

// Connects at the first call.
std::unique_ptr<Transport> MakeGrpcTransport(const GrpcOptions& options);

}  // namespace haversack
