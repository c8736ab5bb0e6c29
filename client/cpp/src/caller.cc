#include "haversack/caller.h"

#include <numeric>
#include <thread>

#include "backoff.h"

namespace haversack {
namespace {

using Clock = std::chrono::steady_clock;
using google::protobuf::Message;

constexpr std::size_t kFirstSendsKept = 100'000;

std::string NewId() {
  thread_local std::random_device random;
  std::string id;
  for (int part = 0; part < 4; ++part) {
    for (auto bits = random(), digits = 8u; digits > 0; --digits, bits /= 16) id += "0123456789abcdef"[bits % 16];
  }
  return id;
}

struct Identity {
  std::string request_id;  // Empty for a read.
  std::string key;         // With the owner, since two may use the same id.
};

// Gives the request an id if it lacks one.
Identity Identify(Message& request) {
  const auto* type = request.GetDescriptor();
  const auto* fields = request.GetReflection();
  if (const auto* inner = type->FindFieldByName("transaction"))
    return Identify(*fields->MutableMessage(&request, inner));
  const auto* id_field = type->FindFieldByName("request_id");
  if (!id_field) return {};
  if (fields->GetString(request, id_field).empty()) fields->SetString(&request, id_field, NewId());
  const std::string id = fields->GetString(request, id_field);
  const auto& first = type->field(0)->name();
  const bool is_scoped = first == "owner" || first == "zone" || first == "player";
  return {id, "{" + (is_scoped ? fields->GetString(request, type->field(0)) : "") + "}" + id};
}

}  // namespace

std::unique_ptr<Stream> Caller::Open(const std::string& path, const Message& request) {
  return transport_->Open(Encode(path, request));
}

Caller::Errors Caller::Repeat(const std::vector<Message*>& requests,
                              const std::function<Errors(const Indexes&, const Attempt&)>& send) {
  const Time began = Clock::now(), deadline = began + options_.timeout;
  std::vector<Identity> identities;
  std::optional<Time> first_sent;  // The oldest request's. The service refuses a repeat that it may have forgotten.
  for (Message* request : requests) {
    identities.push_back(Identify(*request));
    const std::lock_guard lock(mutex_);
    const auto found = first_sends_.find(identities.back().key);
    if (found != first_sends_.end()) first_sent = std::min(first_sent.value_or(began), found->second);
  }

  Errors errors(requests.size());
  Indexes open(requests.size());
  std::iota(open.begin(), open.end(), 0);
  for (Backoff backoff; !open.empty();) {
    const Errors ended = send(open, {first_sent, std::min(options_.attempt_timeout, deadline - Clock::now())});
    Indexes again;
    for (std::size_t at = 0; at < open.size(); ++at) {
      std::optional<Error>& error = errors[open[at]] = ended[at];
      if (!error) continue;
      if (error->IsWorthRepeating()) again.push_back(open[at]);
      error->request_id = identities[open[at]].request_id;
      // Being turned away says nothing about the attempts before it.
      const bool is_turned_away =
          error->reason == v1::REASON_UNAUTHENTICATED || error->reason == v1::REASON_PERMISSION_DENIED;
      if (is_turned_away && first_sent && !error->request_id.empty()) error->reason = v1::REASON_UNAVAILABLE;
    }
    open = std::move(again);
    first_sent = first_sent.value_or(began);
    const Duration pause = backoff.Next();
    if (open.empty() || Clock::now() + 2 * pause >= deadline) break;
    std::this_thread::sleep_for(pause);
  }

  const std::lock_guard lock(mutex_);
  for (std::size_t index = 0; index < errors.size(); ++index) {
    const std::string& key = identities[index].key;
    if (key.empty() || !errors[index] || !errors[index]->IsOutcomeUnknown()) {
      first_sends_.erase(key);
    } else if (first_sends_.emplace(key, began).second) {
      oldest_first_.push_back(key);
    }
  }
  for (; oldest_first_.size() > kFirstSendsKept; oldest_first_.pop_front()) first_sends_.erase(oldest_first_.front());
  return errors;
}

std::optional<Error> Caller::Send(const char* path, const Message& request, const Attempt& attempt, Message& response) {
  Request encoded = Encode(path, request);
  if (attempt.first_sent) {
    const auto age = std::chrono::ceil<std::chrono::milliseconds>(Clock::now() - *attempt.first_sent);
    encoded.headers["haversack-age-ms"] = std::to_string(age.count());
  }
  const Result<std::string> answer = transport_->Call(encoded, attempt.timeout);
  if (!answer) return answer.error();
  if (response.ParseFromString(*answer)) return std::nullopt;
  response.Clear();
  return Error::NoAnswer("the answer is not the service's");
}

Request Caller::Encode(const std::string& path, const Message& request) const {
  Request encoded{path, {}, request.SerializeAsString()};
  if (!options_.token.empty()) encoded.headers["authorization"] = "Bearer " + options_.token;
  return encoded;
}

}  // namespace haversack
