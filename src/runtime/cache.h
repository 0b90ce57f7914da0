#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/cache_folder.h"

namespace rewarp::runtime {

/// Compiled things on disk, one file each, up to $REWARP_CACHE_SIZE. Any number of threads and processes may share it.
/// What its directory cannot take goes, with a warning, to a spare in $TMPDIR, and moves back when there is room.
class Cache {
 public:
  using Entry = CacheFolder::Entry;

  /// $REWARP_CACHE_DIR, else rewarp in $XDG_CACHE_HOME or ~/.cache. Empty if there is no home.
  static std::filesystem::path defaultDirectory();

  /// Throws a BadInput Error if the bound is no size.
  explicit Cache(const std::filesystem::path& directory = defaultDirectory());

  /// `name` is a hash and an extension of cache_names.cpp. None for an entry that is missing or damaged.
  std::optional<Entry> find(std::string_view name) const;
  /// The entry has no path if it can be kept nowhere.
  Entry store(std::string_view name, std::string contents) const;
  /// For a caller that needs the file. Throws a BadInput Error if it can be kept nowhere.
  Entry storeOrThrow(std::string_view name, std::string_view contents) const;

  /// Waits for anyone else who is making that entry, and holds up the next for as long as the result lives.
  std::shared_ptr<const CacheLock> lockToMake(std::string_view name) const;

  const std::filesystem::path& directory() const { return directory_; }
  const std::filesystem::path& spareDirectory() const { return spareDirectory_; }
  uint64_t bound() const { return bound_; }
  /// Why the directory can take no entry, if that is so, and whether the spare can.
  std::optional<std::string> problem() const;
  /// Those of the directory and of the spare that exist.
  std::vector<CacheFolder> folders() const;

 private:
  /// Both throw std::runtime_error with the reason.
  const CacheFolder& usual() const;
  CacheFolder spare() const;

  std::optional<CacheFolder> spareIfMade() const;
  std::string describe(std::string_view reason) const;
  std::string withSpare(std::string_view reason) const;
  std::string withoutSpare(std::string_view reason, std::string_view spareReason) const;

  std::filesystem::path directory_;
  std::filesystem::path spareDirectory_;
  uint64_t bound_;
  std::optional<CacheFolder> usual_;
  std::string whyUnusable_;  ///< If there is no `usual_`.
};

}  // namespace rewarp::runtime
