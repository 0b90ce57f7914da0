#include "runtime/parameters.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/diagnostic.h"

namespace rewarp::runtime {

std::vector<int64_t> multiplesAround(int64_t derived) {
  std::vector<int64_t> values;
  for (int64_t eighths = 1; eighths <= 64; eighths *= 2) {
    if (derived * eighths >= 8) values.push_back(derived * eighths / 8);
  }
  return values;
}

Parameters select(const Parameters& parameters, std::span<const Tunable> tunables) {
  Parameters selected;
  for (const Tunable& tunable : tunables) {
    const auto found = parameters.find(tunable.name);
    if (found == parameters.end()) continue;
    if (std::ranges::count(tunable.values, found->second) == 0) {
      throw Error(Failure::BadInput,
                  Diagnostic{.code = "bad_usage",
                             .message = fmt::format("`{}` cannot be {} here", tunable.name, found->second),
                             .suggestedFix = fmt::format("use one of {}", fmt::join(tunable.values, ", "))});
    }
    selected.insert(*found);
  }
  return selected;
}

std::string describe(const Parameters& parameters) {
  std::string text;
  for (const auto& [name, value] : parameters) text += fmt::format("{}{} {}", text.empty() ? "" : ", ", name, value);
  return text;
}

}  // namespace rewarp::runtime
