#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace rewarp::runtime {

/// Values, by name, that replace those that a back end derives from the machine's shape. See docs/tuning.md.
using Parameters = std::map<std::string, int64_t, std::less<>>;

/// One of those names, and what is worth trying for it.
struct Tunable {
  std::string name;
  int64_t derived = 0;
  std::vector<int64_t> values;  ///< In increasing order.
  /// The compiler may depart from the derived value loop by loop, so asking for that value is a candidate too.
  bool variesByLoop = false;
};

/// From an eighth of `derived` to eight times it, by doubling, as far as those are whole and positive.
std::vector<int64_t> multiplesAround(int64_t derived);

/// Those of `parameters` that `tunables` name. Throws a BadInput Error for a value that is not among the tunable's.
Parameters select(const Parameters& parameters, std::span<const Tunable> tunables);

inline int64_t valueOr(const Parameters& parameters, std::string_view name, int64_t derived) {
  const auto found = parameters.find(name);
  return found == parameters.end() ? derived : found->second;
}

/// Such as "lanes 8, threads_per_pass 64".
std::string describe(const Parameters& parameters);

}  // namespace rewarp::runtime
