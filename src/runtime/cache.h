#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace rewarp::runtime {

/// Compiled things on disk, one file each. Any number of threads and processes may share it.
class Cache {
 public:
  struct Entry {
    /// Holds `contents` and then their checksum, which a loader of shared objects ignores.
    std::filesystem::path path;
    std::string contents;
  };

  struct Usage {
    uint64_t entries = 0;
    uint64_t bytes = 0;
  };

  /// $REWARP_CACHE_DIR, else rewarp in $XDG_CACHE_HOME or ~/.cache.
  static std::filesystem::path defaultDirectory();

  /// Entries hold code that gets run, so they go in a folder of `directory` that belongs to this user alone.
  /// Throws a BadInput Error if there can be none.
  explicit Cache(const std::filesystem::path& directory = defaultDirectory());

  /// `name` is a hash and an extension. None for an entry that is missing or damaged.
  std::optional<Entry> find(std::string_view name) const;
  Entry store(std::string_view name, std::string contents) const;

  const std::filesystem::path& directory() const { return directory_; }
  Usage usage() const;
  /// Removes the entries, and nothing else that the directory holds.
  void clear() const;

 private:
  std::filesystem::path directory_;
  std::filesystem::path entries_;
};

}  // namespace rewarp::runtime
