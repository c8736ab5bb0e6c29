// What every call needs: a channel, the token, retries, and the reason for a refusal.
#pragma once

#include <grpcpp/grpcpp.h>

#include <chrono>
#include <cstdint>
#include <iostream>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>

#include "haversack/v1/errors.pb.h"

namespace example {

namespace pb = haversack::v1;

inline constexpr std::chrono::seconds kAttemptTimeout{5};
// Keep this well under the five minutes for which the service remembers a request id.
inline constexpr std::chrono::seconds kCallTimeout{30};

// A call that did not succeed.
struct Failure : std::runtime_error {
  Failure(const grpc::Status& status, const grpc::ClientContext& context);

  // True when the outcome is unknown, and the same request should be sent again.
  bool ShouldRepeat() const;

  grpc::StatusCode code;
  bool is_from_service = false;                // A proxy's status, or gRPC's own, may hide a commit.
  pb::Reason reason = pb::REASON_UNSPECIFIED;  // Stays so for a reason newer than this client.
  std::optional<int> operation;                // The index of the operation that failed.
  std::uint64_t revision = 0;                  // The owner's, if it was read.
};

// Pauses that double, with jitter so that callers spread out.
class Backoff {
 public:
  void Wait();

 private:
  std::chrono::duration<double> pause_ = std::chrono::milliseconds(25);
};

// Connects to the address in an environment variable, over TLS if HAVERSACK_CA_FILE is set.
std::shared_ptr<grpc::Channel> Connect(const char* address_variable, const char* default_address);

// Adds the bearer token in HAVERSACK_TOKEN.
void Authorize(grpc::ClientContext& context);

std::string NewId();

// Sends one request until its outcome is known. The request never changes, so neither does its request id.
template <class Stub, class Request, class Response>
Response Call(Stub& stub, grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
              const Request& request) {
  const auto give_up_at = std::chrono::steady_clock::now() + kCallTimeout;
  for (Backoff backoff;; backoff.Wait()) {
    grpc::ClientContext context;  // A context serves one attempt only.
    context.set_deadline(std::chrono::system_clock::now() + kAttemptTimeout);
    Authorize(context);
    Response response;
    const grpc::Status status = (stub.*method)(&context, request, &response);
    if (status.ok()) return response;
    const Failure failure(status, context);
    if (!failure.ShouldRepeat() || std::chrono::steady_clock::now() > give_up_at) throw failure;
    std::clog << "Sending " << request.GetTypeName() << " again: " << failure.what() << "\n";
  }
}

}  // namespace example
