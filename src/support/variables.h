#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace rewarp {

/// Throws `bad_environment` for a variable that is set, and is not what `wanted` describes, such as "0 or 1".
[[noreturn]] void refuseVariable(const char* variable, std::string_view wanted, std::string fix);

/// A whole number from 1 to `most`; none if the variable is not set. Refuses any other value, and suggests `fix`.
std::optional<uint32_t> countFromEnvironment(const char* variable, uint32_t most, std::string_view fix);

}  // namespace rewarp
