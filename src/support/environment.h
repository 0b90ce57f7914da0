#pragma once

#include <cstdlib>
#include <optional>
#include <string>

namespace rewarp {

/// None for a variable that is unset or empty.
inline std::optional<std::string> environmentVariable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

}  // namespace rewarp
