// How a call fails. The library throws nothing, since engines often build without exceptions.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>

#include "haversack/v1/errors.pb.h"

namespace haversack {

struct Error {
  // For any failure that is not the service's own answer, such as a timeout or a proxy's. It may hide a commit.
  static Error NoAnswer(std::string message);
  // From the JSON in which the HTTP door refuses: a call's body, or a stream's text frame.
  static Error FromDoor(const std::string& json);
  // From the name of a reason, such as "NO_ROOM". One newer than this library is judged by the status, named as the
  // door does: "unavailable".
  static Error FromService(const std::string& reason, const std::string& status, std::string message);
  static Error From(const v1::Refusal& refusal);

  // The request may have taken effect all the same.
  bool IsOutcomeUnknown() const;
  bool IsWorthRepeating() const;

  v1::Reason reason = v1::REASON_UNSPECIFIED;
  std::string message = {};
  std::optional<int> operation = {};  // The index of the operation that failed.
  std::uint64_t revision = 0;         // The owner's, if it was read.
  std::string request_id = {};        // After an unknown outcome, repeat the request with it.
};

// A value or an error. Test it before reading either.
template <class T>
class [[nodiscard]] Result {
 public:
  Result(T value) : either_(std::move(value)) {}
  Result(Error error) : either_(std::move(error)) {}

  explicit operator bool() const { return either_.index() == 0; }
  const T& operator*() const& { return std::get<0>(either_); }
  T operator*() && { return std::get<0>(std::move(either_)); }
  const T* operator->() const { return &std::get<0>(either_); }
  const Error& error() const { return std::get<1>(either_); }

 private:
  std::variant<T, Error> either_;
};

}  // namespace haversack
