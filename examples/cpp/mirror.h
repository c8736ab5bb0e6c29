// A live copy of one owner. A thread of its own follows a watch, and resumes it after any break.
#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <stop_token>
#include <thread>

#include "calls.h"
#include "haversack/v1/inventory.grpc.pb.h"
#include "view.h"

namespace example {

class Mirror {
 public:
  Mirror(pb::InventoryService::Stub& inventory, std::string owner);

  // The owner, once the copy has reached this revision.
  View WaitFor(std::uint64_t revision);

 private:
  void Follow(std::stop_token closing);
  Failure ReadStream(std::stop_token closing);
  bool Take(const pb::WatchResponse& response);
  void CancelWhenSilent(std::stop_token ended, grpc::ClientContext& context);

  pb::InventoryService::Stub& inventory_;
  const std::string owner_;
  pb::Snapshot parts_;  // As much of a very large snapshot as this stream has brought.

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::optional<View> view_;
  std::optional<Failure> refusal_;
  std::uint64_t messages_ = 0;
  std::chrono::duration<double> patience_ = kAttemptTimeout;

  std::jthread thread_;  // Last, so that it starts after the rest and stops before it.
};

}  // namespace example
