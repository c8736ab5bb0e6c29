// A live copy of some owners. A thread of its own follows one watch, and resumes it after any break.
#pragma once

#include <condition_variable>
#include <thread>

#include "haversack/caller.h"
#include "haversack/v1/inventory.pb.h"
#include "haversack/view.h"

namespace haversack {

class Mirror {
 public:
  // These run on the mirror's thread, in order. They may call Find, and must not wait for the mirror.
  struct Listener {
    // `view` is null when the owner no longer exists. `delta` is null then, and for a snapshot.
    std::function<void(const std::string& owner, const View* view, const v1::Delta* delta)> on_change = {};
    // The stream broke or was refused. It runs once in an outage, and again if the service then refuses the stream.
    // The copies stay as they are, and the mirror keeps trying.
    std::function<void(const Error& error)> on_lost = {};
  };

  // The caller must outlive it.
  Mirror(Caller& caller, Listener listener);
  ~Mirror();

  // It refuses a bad id, or one owner too many, since either would stop the stream for all.
  [[nodiscard]] std::optional<Error> Follow(const std::string& owner);
  void Unfollow(const std::string& owner);

  // A copy of the owner, or nothing if it is not followed, not read yet or does not exist.
  std::optional<View> Find(const std::string& owner) const;
  // A copy of the owner, once it has reached this revision.
  Result<View> WaitFor(const std::string& owner, std::uint64_t revision = 1) const;

 private:
  void Run();
  Error Read(Stream& stream);
  bool Take(const std::string& owner, const v1::Snapshot* snapshot, const v1::Delta* delta);
  void Reopen();

  Caller& caller_;
  const Listener listener_;

  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  std::map<std::string, std::shared_ptr<View>> views_;  // Only the mirror's thread changes a view.
  std::unique_ptr<Stream> stream_;
  std::optional<Error> outage_;
  bool is_stream_outdated_ = false;
  bool is_closing_ = false;

  std::thread thread_;  // Last, so that it starts after the rest.
};

}  // namespace haversack
