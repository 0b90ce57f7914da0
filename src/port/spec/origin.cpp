#include "port/spec/origin.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>

namespace rewarp::port {
namespace {

/// Levenshtein's, without regard to case.
size_t editDistance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const unsigned char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const bool same = std::tolower(letter) == std::tolower(static_cast<unsigned char>(to[i - 1]));
      diagonal = std::exchange(row[i], std::min({row[i] + 1, row[i - 1] + 1, diagonal + (same ? 0 : 1)}));
    }
  }
  return row.back();
}

}  // namespace

Diagnostic Origin::diagnostic(std::string code, std::string_view message, std::string fix) const {
  return {.code = std::move(code),
          .message = key.empty() ? std::string(message) : fmt::format("{}: {}", key, message),
          .location = location,
          .suggestedFix = std::move(fix)};
}

void Origin::fail(std::string code, std::string_view message, std::string fix) const {
  throw Error(Failure::BadInput, diagnostic(std::move(code), message, std::move(fix)));
}

std::string_view nearestName(std::string_view name, const std::vector<std::string_view>& known) {
  // An abbreviation comes first, so that `shared` is nearer to `shared_memory` than to `stream`.
  return *std::ranges::min_element(known, {}, [&](std::string_view other) {
    return std::pair(name.size() < 3 || !other.starts_with(name), editDistance(name, other));
  });
}

std::string suggest(std::string_view name, const std::vector<std::string_view>& known) {
  if (known.empty()) return {};
  const std::string_view nearest = nearestName(name, known);
  if (nearest.starts_with(name) || 2 * editDistance(name, nearest) <= std::max(name.size(), nearest.size())) {
    return fmt::format("did you mean `{}`?", nearest);
  }
  return fmt::format("use one of: {}", fmt::join(known, ", "));
}

}  // namespace rewarp::port
