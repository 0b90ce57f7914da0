#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "runtime/cache_names.h"

namespace rewarp::runtime {

class CacheLock;

/// One folder of entries, which belongs to this user alone, since they hold code that gets run.
class CacheFolder {
 public:
  struct Entry {
    /// Holds `contents` and then their checksum, which a loader, a linker and Clang ignore.
    std::filesystem::path path;
    std::string contents;
    /// No process removes `path` while a copy of this lives.
    std::shared_ptr<const CacheLock> lease;
  };

  struct Listed {
    std::string name;
    const CacheKind* kind = nullptr;
    uint64_t bytes = 0;  ///< In whole blocks.
    std::filesystem::file_time_type lastUse;
  };

  /// Makes the folder if need be. Throws std::runtime_error with the reason if it cannot be had, or is not private.
  CacheFolder(std::filesystem::path path, uint64_t bound);

  const std::filesystem::path& path() const { return path_; }

  /// None for an entry that is missing or damaged.
  std::optional<Entry> read(std::string_view name) const;
  /// The entry appears whole or not at all, and others make way for it. Throws std::system_error.
  Entry write(std::string_view name, std::string_view contents) const;
  /// Throws as `write` would for an entry of that size.
  void requireRoom(uint64_t bytes) const;

  std::vector<Listed> list() const;
  /// False for an entry that is in use, and on an error.
  bool remove(std::string_view name, std::error_code& error) const;
  /// Removes what killed writers have left, and evicts entries if they exceed the bound.
  void trim() const;

 private:
  std::filesystem::path drafts() const { return path_ / "drafts"; }
  void sweepDrafts() const;
  void count(uint64_t addedBytes) const;
  /// Returns the bytes that are left.
  uint64_t evict() const;

  std::filesystem::path path_;
  uint64_t bound_;
};

/// Throws as CacheFolder does.
void createPrivateDirectory(const std::filesystem::path& path);

}  // namespace rewarp::runtime
