#include "support/variables.h"

#include <fmt/core.h>

#include <charconv>

#include "support/diagnostic.h"
#include "support/environment.h"

namespace rewarp {

void refuseVariable(const char* variable, std::string_view wanted, std::string fix) {
  const std::string value = environmentVariable(variable).value_or("");
  throw Error(Failure::BadInput, Diagnostic{.code = "bad_environment",
                                            .message = fmt::format("{} is '{}', not {}", variable, value, wanted),
                                            .suggestedFix = std::move(fix)});
}

std::optional<uint32_t> countFromEnvironment(const char* variable, uint32_t most, std::string_view fix) {
  const std::optional<std::string> text = environmentVariable(variable);
  if (!text) return std::nullopt;
  uint32_t count = 0;
  const char* end = text->data() + text->size();
  if (std::from_chars(text->data(), end, count).ptr == end && count >= 1 && count <= most) return count;
  refuseVariable(variable, fmt::format("a number from 1 to {}", most), std::string(fix));
}

}  // namespace rewarp
