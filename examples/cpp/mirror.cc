#include "mirror.h"

#include <utility>

namespace example {

constexpr int kHeartbeatsMissed = 3;

Mirror::Mirror(pb::InventoryService::Stub& inventory, std::string owner)
    : inventory_(inventory),
      owner_(std::move(owner)),
      thread_([this](std::stop_token closing) { Follow(closing); }) {}

View Mirror::WaitFor(std::uint64_t revision) {
  std::unique_lock lock(mutex_);
  const auto arrived = [&] { return view_ && view_->revision >= revision; };
  changed_.wait_for(lock, kCallTimeout, [&] { return arrived() || refusal_; });
  if (arrived()) return *view_;
  if (refusal_) throw *refusal_;
  throw std::runtime_error("the watch did not reach revision " + std::to_string(revision));
}

void Mirror::Follow(std::stop_token closing) {
  for (Backoff backoff;; backoff.Wait()) {
    const auto messages_before = messages_;  // Only this thread writes it.
    const Failure end = ReadStream(closing);
    if (closing.stop_requested()) return;
    if (end.code != grpc::OK && !end.ShouldRepeat()) {
      std::lock_guard lock(mutex_);
      refusal_ = end;
      changed_.notify_all();
      return;
    }
    if (messages_ != messages_before) backoff = {};
    std::clog << "Resuming the watch: " + std::string(end.what()) + "\n";
  }
}

// Returns why the stream ended.
Failure Mirror::ReadStream(std::stop_token closing) {
  parts_.Clear();
  pb::WatchRequest request;
  pb::WatchedOwner* watched = request.add_owners();
  watched->set_owner(owner_);
  if (view_) watched->set_resume_token(view_->commit_id);

  grpc::ClientContext context;
  Authorize(context);
  const std::stop_callback on_close(closing, [&] { context.TryCancel(); });
  const std::jthread watchdog([&](std::stop_token ended) { CancelWhenSilent(ended, context); });
  const auto stream = inventory_.Watch(&context, request);
  for (pb::WatchResponse response; stream->Read(&response);) {
    if (!Take(response)) context.TryCancel();
  }
  return Failure(stream->Finish(), context);
}

// Returns false at a delta that does not follow the copy. A new stream then fills the gap.
bool Mirror::Take(const pb::WatchResponse& response) {
  std::lock_guard lock(mutex_);
  ++messages_;
  changed_.notify_all();
  for (const pb::WatchEvent& event : response.events()) {
    if (event.has_snapshot()) {
      view_.emplace(event.snapshot());
      std::clog << "Snapshot at revision " + std::to_string(view_->revision) + "\n";
    } else if (event.has_snapshot_part()) {
      parts_.MergeFrom(event.snapshot_part().snapshot());
      if (event.snapshot_part().is_last()) view_.emplace(std::exchange(parts_, {}));
    } else if (event.has_delta()) {
      if (!view_ || !view_->Apply(event.delta())) return false;
    } else if (event.has_absent()) {
      view_.reset();
    } else if (event.has_heartbeat()) {
      patience_ = std::chrono::duration<double>(kHeartbeatsMissed * event.heartbeat().interval_seconds());
    }
  }
  return true;
}

// Keepalive pings find a dead connection. Only missing heartbeats show a stream that is stuck.
void Mirror::CancelWhenSilent(std::stop_token ended, grpc::ClientContext& context) {
  std::unique_lock lock(mutex_);
  auto seen = messages_;
  while (changed_.wait_for(lock, ended, patience_, [&] { return messages_ != seen; })) seen = messages_;
  if (!ended.stop_requested()) context.TryCancel();
}

}  // namespace example
