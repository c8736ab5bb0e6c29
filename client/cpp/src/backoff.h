#pragma once

#include <algorithm>
#include <random>

#include "haversack/transport.h"

namespace haversack {

// Pauses that double up to a second, with jitter so that callers spread out.
class Backoff {
 public:
  Duration Next() {
    std::random_device random;
    longest_ = std::min<Duration>(longest_ * 2, std::chrono::seconds(1));
    return Duration(std::uniform_int_distribution(longest_.count() / 2, longest_.count())(random));
  }

 private:
  Duration longest_ = std::chrono::milliseconds(12);
};

}  // namespace haversack
