#include "calls.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iomanip>
#include <random>
#include <sstream>
#include <thread>

namespace example {
namespace {

std::string Setting(const char* variable, const char* otherwise = "") {
  const char* value = std::getenv(variable);
  return value && *value ? value : otherwise;
}

std::optional<std::string> Trailer(const grpc::ClientContext& context, const char* key) {
  const auto& trailers = context.GetServerTrailingMetadata();
  const auto found = trailers.find(key);
  if (found == trailers.end()) return std::nullopt;
  return std::string(found->second.begin(), found->second.end());
}

std::shared_ptr<grpc::ChannelCredentials> ChannelCredentials() {
  const std::string path = Setting("HAVERSACK_CA_FILE");
  if (path.empty()) return grpc::InsecureChannelCredentials();
  std::ifstream file(path);
  grpc::SslCredentialsOptions tls;
  if (!std::getline(file, tls.pem_root_certs, '\0')) throw std::runtime_error("cannot read " + path);
  return grpc::SslCredentials(tls);
}

}  // namespace

Failure::Failure(const grpc::Status& status, const grpc::ClientContext& context)
    : std::runtime_error(status.error_message()), code(status.error_code()) {
  if (auto name = Trailer(context, "haversack-reason")) {
    is_from_service = true;
    pb::Reason_Parse("REASON_" + *name, &reason);
  }
  if (auto index = Trailer(context, "haversack-operation")) operation = std::stoi(*index);
  if (auto number = Trailer(context, "haversack-revision")) revision = std::stoull(*number);
}

bool Failure::ShouldRepeat() const {
  return !is_from_service || code == grpc::UNAVAILABLE || code == grpc::RESOURCE_EXHAUSTED;
}

void Backoff::Wait() {
  std::random_device random;
  std::this_thread::sleep_for(pause_ * std::uniform_real_distribution(0.5, 1.0)(random));
  pause_ = std::min(pause_ * 2, std::chrono::duration<double>(1));
}

std::shared_ptr<grpc::Channel> Connect(const char* address_variable, const char* default_address) {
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
  arguments.SetServiceConfigJSON(
      R"({"loadBalancingConfig": [{"round_robin": {}}], "healthCheckConfig": {"serviceName": ""}})");
  return grpc::CreateCustomChannel(Setting(address_variable, default_address), ChannelCredentials(), arguments);
}

void Authorize(grpc::ClientContext& context) {
  static const std::string token = Setting("HAVERSACK_TOKEN");
  if (!token.empty()) context.AddMetadata("authorization", "Bearer " + token);
}

std::string NewId() {
  std::random_device random;
  std::ostringstream id;
  for (int part = 0; part < 3; ++part) id << std::hex << std::setfill('0') << std::setw(8) << random();
  return id.str();
}

}  // namespace example
