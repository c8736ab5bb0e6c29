#include "haversack/error.h"

#include <google/protobuf/struct.pb.h>
#include <google/protobuf/util/json_util.h>

#include <cstdlib>

namespace haversack {

Error Error::NoAnswer(std::string message) { return {v1::REASON_UNAVAILABLE, std::move(message)}; }

Error Error::FromDoor(const std::string& json) {
  google::protobuf::Struct body;
  if (!google::protobuf::util::JsonStringToMessage(json, &body).ok())
    return NoAnswer("the answer is not the service's");
  auto& outer = *body.mutable_fields();
  auto& fields = outer.count("error") ? *outer["error"].mutable_struct_value()->mutable_fields() : outer;
  const auto text = [&](const char* name) { return fields[name].string_value(); };
  Error error = FromService(text("reason"), text("code"), text("message"));
  if (fields.count("operation")) error.operation = static_cast<int>(fields["operation"].number_value());
  error.revision = std::strtoull(text("revision").c_str(), nullptr, 10);
  return error;
}

Error Error::FromService(const std::string& reason, const std::string& status, std::string message) {
  if (v1::Reason known; v1::Reason_Parse("REASON_" + reason, &known)) return {known, std::move(message)};
  if (reason.empty() || status == "unavailable" || status == "resource_exhausted") return NoAnswer(std::move(message));
  return {status == "unknown" || status == "internal" ? v1::REASON_INTERNAL : v1::REASON_UNSPECIFIED,
          std::move(message)};
}

Error Error::From(const v1::Refusal& refusal) {
  Error error{refusal.reason(), refusal.message()};
  if (refusal.has_operation()) error.operation = static_cast<int>(refusal.operation());
  error.revision = refusal.revision();
  return error;
}

bool Error::IsOutcomeUnknown() const {
  return IsWorthRepeating() || reason == v1::REASON_INTERNAL || reason == v1::REASON_REPEAT_TOO_LATE;
}

bool Error::IsWorthRepeating() const { return reason == v1::REASON_UNAVAILABLE || reason == v1::REASON_OVERLOADED; }

}  // namespace haversack
