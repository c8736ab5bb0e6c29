#include "haversack/mirror.h"

#include "backoff.h"
#include "haversack/client.h"

namespace haversack {
namespace {

constexpr int kHeartbeatsMissed = 3;

bool IsId(const std::string& id) {
  int characters = 0;
  unsigned char before = 0;
  for (const unsigned char byte : id) {
    const bool is_control = byte < 0x20 || byte == 0x7f || (before == 0xc2 && byte < 0xa0);
    if (is_control || byte == '{' || byte == '}') return false;
    characters += (byte & 0xc0) != 0x80;
    before = byte;
  }
  v1::WatchedOwner message;  // Protobuf refuses to read what is not UTF-8.
  message.set_owner(id);
  return characters > 0 && characters <= kIdCharacters && message.ParseFromString(message.SerializeAsString());
}

}  // namespace

Mirror::Mirror(Caller& caller, Listener listener)
    : caller_(caller), listener_(std::move(listener)), thread_([this] { Run(); }) {}

Mirror::~Mirror() {
  {
    const std::lock_guard lock(mutex_);
    is_closing_ = true;
    Reopen();
  }
  thread_.join();
}

std::optional<Error> Mirror::Follow(const std::string& owner) {
  if (!IsId(owner)) return Error{v1::REASON_INVALID_REQUEST, "this is not an owner's id: " + owner};
  const std::lock_guard lock(mutex_);
  if (views_.contains(owner)) return std::nullopt;
  if (views_.size() == kOwnersInWatch) {
    return Error{v1::REASON_LIMIT_EXCEEDED, "a mirror follows at most " + std::to_string(kOwnersInWatch) + " owners"};
  }
  views_[owner] = nullptr;
  Reopen();
  return std::nullopt;
}

void Mirror::Unfollow(const std::string& owner) {
  const std::lock_guard lock(mutex_);
  if (views_.erase(owner)) Reopen();
}

std::optional<View> Mirror::Find(const std::string& owner) const {
  const std::lock_guard lock(mutex_);
  const auto found = views_.find(owner);
  return found != views_.end() && found->second ? std::optional(*found->second) : std::nullopt;
}

Result<View> Mirror::WaitFor(const std::string& owner, std::uint64_t revision) const {
  std::unique_lock lock(mutex_);
  const auto has_arrived = [&] { return views_.at(owner) && views_.at(owner)->revision >= revision; };
  const auto is_refused = [&] { return outage_ && !outage_->IsOutcomeUnknown(); };
  changed_.wait_for(lock, caller_.options().timeout,
                    [&] { return !views_.contains(owner) || has_arrived() || is_refused(); });
  if (!views_.contains(owner)) return Error{v1::REASON_INVALID_REQUEST, owner + " is not followed"};
  if (has_arrived()) return *views_.at(owner);
  return outage_.value_or(Error::NoAnswer(owner + " did not reach revision " + std::to_string(revision)));
}

void Mirror::Run() {
  std::unique_lock lock(mutex_);
  for (Backoff backoff;;) {
    changed_.wait(lock, [&] { return is_closing_ || !views_.empty(); });
    if (is_closing_) return;
    v1::WatchRequest request;
    for (const auto& [owner, view] : views_) {
      v1::WatchedOwner* watched = request.add_owners();
      watched->set_owner(owner);
      if (view) watched->set_resume_token(view->commit_id);
    }
    is_stream_outdated_ = false;
    stream_ = caller_.Open("/haversack.v1.InventoryService/Watch", request);
    lock.unlock();
    const Error end = Read(*stream_);
    lock.lock();
    stream_.reset();
    if (is_stream_outdated_) continue;

    const std::optional<Error> before = std::exchange(outage_, end);
    changed_.notify_all();
    if (!before) backoff = {};
    if (!before || (before->IsOutcomeUnknown() && !end.IsOutcomeUnknown())) {
      lock.unlock();
      if (listener_.on_lost) listener_.on_lost(end);
      lock.lock();
    }
    changed_.wait_for(lock, backoff.Next(), [&] { return is_closing_; });
  }
}

// Returns why the stream ended.
Error Mirror::Read(Stream& stream) {
  v1::Snapshot parts;
  for (Duration patience = caller_.options().attempt_timeout;;) {
    const Result<std::string> message = stream.Read(patience);
    if (!message) return message.error();
    v1::WatchResponse response;
    if (!response.ParseFromString(*message)) return Error::NoAnswer("a message is not the service's");
    for (const v1::WatchEvent& event : response.events()) {
      if (event.has_snapshot()) {
        Take(event.snapshot().owner(), &event.snapshot(), nullptr);
      } else if (event.has_snapshot_part()) {
        parts.MergeFrom(event.snapshot_part().snapshot());
        if (!event.snapshot_part().is_last()) continue;
        Take(parts.owner(), &parts, nullptr);
        parts.Clear();
      } else if (event.has_absent()) {
        Take(event.absent(), nullptr, nullptr);
      } else if (event.has_delta() && !Take(event.delta().owner(), nullptr, &event.delta())) {
        return Error::NoAnswer("a delta does not follow the copy of " + event.delta().owner());
      } else if (event.has_heartbeat()) {
        const double seconds = std::max(kHeartbeatsMissed * event.heartbeat().interval_seconds(), 1.0);
        patience = std::chrono::duration_cast<Duration>(std::chrono::duration<double>(seconds));
        const std::lock_guard lock(mutex_);
        outage_.reset();
      }
    }
  }
}

// With neither a snapshot nor a delta, the owner is gone. Returns false at a delta that does not follow the copy.
bool Mirror::Take(const std::string& owner, const v1::Snapshot* snapshot, const v1::Delta* delta) {
  std::shared_ptr<View> view = snapshot ? std::make_shared<View>(*snapshot) : nullptr;
  {
    const std::lock_guard lock(mutex_);
    const auto found = views_.find(owner);
    if (found == views_.end() || (!found->second && !snapshot && !delta)) return true;
    if (delta && !((view = found->second) && view->Apply(*delta))) return false;
    found->second = view;
  }
  changed_.notify_all();
  if (listener_.on_change) listener_.on_change(owner, view.get(), delta);
  return true;
}

// Ends the stream, so that the next is for the owners as they are now. The caller holds the lock.
void Mirror::Reopen() {
  is_stream_outdated_ = true;
  if (stream_) stream_->Cancel();
  changed_.notify_all();
}

}  // namespace haversack
