#include "runtime/parameters.h"

#include <fmt/core.h>

namespace rewarp::runtime {

std::vector<int64_t> multiplesAround(int64_t derived) {
  std::vector<int64_t> values;
  for (int64_t eighths = 1; eighths <= 64; eighths *= 2) {
    if (derived * eighths >= 8) values.push_back(derived * eighths / 8);
  }
  return values;
}

std::string describe(const Parameters& parameters) {
  std::string text;
  for (const auto& [name, value] : parameters) text += fmt::format("{}{} {}", text.empty() ? "" : ", ", name, value);
  return text;
}

}  // namespace rewarp::runtime
