#pragma once

#include <array>
#include <span>
#include <string_view>

namespace rewarp::runtime {

/// Entries that a user would think of together.
struct CacheKind {
  std::string_view name;
  std::string_view description;
  /// Of its entries' names, with `*` for the hash.
  std::array<std::string_view, 5> patterns;
  /// Making one again takes the user's own time or money, so they are evicted last.
  bool isCostly = false;
};

std::span<const CacheKind> cacheKinds();

/// Null for a name that rewarp gives to no entry. Such a file is never counted or removed.
const CacheKind* kindOfEntry(std::string_view name);

/// The hash in `HASH`, `HASH.EXTENSION` or `WORD-HASH`. Empty if there is none.
std::string_view hashInName(std::string_view name);

}  // namespace rewarp::runtime
