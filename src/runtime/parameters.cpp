#include "runtime/parameters.h"

#include <fmt/core.h>

namespace rewarp::runtime {

std::string describe(const Parameters& parameters) {
  std::string text;
  for (const auto& [name, value] : parameters) text += fmt::format("{}{} {}", text.empty() ? "" : ", ", name, value);
  return text;
}

}  // namespace rewarp::runtime
