#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace rewarp::runtime {

/// Values, by name, that replace those that a back end derives from the machine's shape. See docs/tuning.md.
using Parameters = std::map<std::string, int64_t, std::less<>>;

inline int64_t valueOr(const Parameters& parameters, std::string_view name, int64_t derived) {
  const auto found = parameters.find(name);
  return found == parameters.end() ? derived : found->second;
}

/// Such as "lanes 8, threads_per_pass 64".
std::string describe(const Parameters& parameters);

}  // namespace rewarp::runtime
