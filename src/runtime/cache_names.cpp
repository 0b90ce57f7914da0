#include "runtime/cache_names.h"

#include <algorithm>
#include <string>

#include "support/hash.h"

namespace rewarp::runtime {
namespace {

constexpr CacheKind kKinds[] = {
    {"programs", "Programs, read from CUDA or PTX", {"*.source", "*.rwp"}},
    {"headers", "precompiled headers", {"*.pch", "*.macros", "*.prelude"}},
    {"code", "kernels' machine code and PTX", {"*.so", "*.ptx"}},
    {"proofs", "theorems, and why there are none", {"*.proof"}},
    {"timings", "the machine's limits, and times for `auto`", {"*.limits", "*.time"}},
    {"ascend", "builds of Ascend C", {"*.o", "*.run", "*.cann"}},
    {"extensions",
     "builds of PyTorch extensions",
     {"extension-*", "inline-*", "manifest-*.json", "object-*.o", "overlay-*"}},
    {"wheels", "pip's cache under `rewarp patch`", {"pip-*"}},
    {"tuned", "winners of `rewarp tune`", {"*.tuned"}, true},
    {"plans", "the planner's accepted plans", {"*.plan"}, true},
};

}  // namespace

std::span<const CacheKind> cacheKinds() { return kKinds; }

const CacheKind* kindOfEntry(std::string_view name) {
  const std::string_view hash = hashInName(name);
  if (hash.empty()) return nullptr;
  const std::string pattern = std::string(name).replace(name.find(hash), hash.size(), "*");
  for (const CacheKind& kind : kKinds) {
    if (std::ranges::count(kind.patterns, pattern) != 0) return &kind;
  }
  return nullptr;
}

std::string_view hashInName(std::string_view name) {
  name = name.substr(0, name.find('.'));
  if (const size_t dash = name.find('-'); dash != std::string_view::npos) name.remove_prefix(dash + 1);
  const bool isHash =
      name.size() == kHashDigits && name.find_first_not_of("0123456789abcdef") == std::string_view::npos;
  return isHash ? name : std::string_view();
}

}  // namespace rewarp::runtime
