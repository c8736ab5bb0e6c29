// The one part of the example that knows the transport. An engine's project would make its own here.
#pragma once

#include <cstdlib>

#include "haversack/transport.h"

inline std::string Setting(const char* variable, const std::string& otherwise = "") {
  const char* value = std::getenv(variable);
  return value && *value ? value : otherwise;
}

std::unique_ptr<haversack::Transport> Connect();
