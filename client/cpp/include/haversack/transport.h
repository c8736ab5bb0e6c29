// What carries bytes to the services. It makes single attempts: request ids, retries and resuming are done above it.
#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <string>

#include "haversack/error.h"

namespace haversack {

using Duration = std::chrono::steady_clock::duration;

struct Request {
  bool IsForLoot() const { return path.starts_with("/haversack.v1.LootService/"); }

  std::string path;  // Such as "/haversack.v1.InventoryService/Apply".
  std::map<std::string, std::string> headers;
  std::string body;  // Binary protobuf.
};

// Destroying it closes it.
class Stream {
 public:
  virtual ~Stream() = default;
  // Waits for the next message. It gives an error when the stream ends or `patience` runs out, and is not called again.
  virtual Result<std::string> Read(Duration patience) = 0;
  // Makes the present or the next Read fail. It comes from another thread, and must not block.
  virtual void Cancel() = 0;
};

// Several threads use it at once.
class Transport {
 public:
  virtual ~Transport() = default;
  // Waits for the answer's body.
  virtual Result<std::string> Call(const Request& request, Duration timeout) = 0;
  // Starts a stream that takes one request, and does not wait. Read reports a failure to connect.
  virtual std::unique_ptr<Stream> Open(const Request& request) = 0;
};

}  // namespace haversack
