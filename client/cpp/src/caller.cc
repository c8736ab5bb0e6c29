#include "haversack/caller.h"

#include <algorithm>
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

// Groups entries by age: the new ones, and then the repeats of each second. A call has one age, its oldest entry's, so
// beside an old repeat a young entry would be refused as late.
auto ByAge(const std::vector<std::size_t>& entries, const std::vector<std::optional<Clock::time_point>>& first_sent) {
  const auto now = Clock::now();
  std::map<std::optional<std::chrono::seconds>, std::vector<std::size_t>> groups;
  for (const std::size_t index : entries) {
    std::optional<std::chrono::seconds> age;
    if (first_sent[index]) age = std::chrono::floor<std::chrono::seconds>(now - *first_sent[index]);
    groups[age].push_back(index);
  }
  return groups;
}

}  // namespace

std::unique_ptr<Stream> Caller::Open(const std::string& path, const Message& request) {
  return transport_->Open(Encode(path, request));
}

Caller::Errors Caller::Repeat(const std::vector<Message*>& requests,
                              const std::function<Errors(const Indexes&, const Attempt&)>& send) {
  const Time began = Clock::now(), deadline = began + options_.timeout;
  std::vector<Identity> identities;
  // When each repeat was first sent. The service refuses one that it may have forgotten.
  std::vector<std::optional<Time>> first_sent;
  for (Message* request : requests) {
    identities.push_back(Identify(*request));
    const std::lock_guard lock(mutex_);
    const auto found = first_sends_.find(identities.back().key);
    first_sent.push_back(found == first_sends_.end() ? std::nullopt : std::optional(found->second));
  }

  Errors errors(requests.size());
  Indexes open(requests.size());
  std::iota(open.begin(), open.end(), 0);
  for (Backoff backoff; !open.empty();) {
    for (const auto& [age, group] : ByAge(open, first_sent)) {
      const auto oldest = std::ranges::min(group, {}, [&](std::size_t index) { return first_sent[index]; });
      const Duration timeout = std::min(options_.attempt_timeout, deadline - Clock::now());
      const Errors ended = timeout > Duration::zero() ? send(group, {first_sent[oldest], timeout})
                                                      : Errors(group.size(), Error::NoAnswer("the time ran out"));
      for (std::size_t at = 0; at < group.size(); ++at) errors[group[at]] = ended[at];
    }
    Indexes again;
    for (const std::size_t index : open) {
      std::optional<Error>& error = errors[index];
      if (!error) continue;
      if (error->IsWorthRepeating()) again.push_back(index);
      error->request_id = identities[index].request_id;
      // Being turned away says nothing about the attempts before it.
      const bool is_turned_away =
          error->reason == v1::REASON_UNAUTHENTICATED || error->reason == v1::REASON_PERMISSION_DENIED;
      if (is_turned_away && first_sent[index] && !error->request_id.empty()) error->reason = v1::REASON_UNAVAILABLE;
      first_sent[index] = first_sent[index].value_or(began);
    }
    open = std::move(again);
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
