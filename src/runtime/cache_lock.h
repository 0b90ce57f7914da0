#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

#include "support/descriptor.h"

namespace rewarp::runtime {

/// A lock on one byte of a cache folder's ledger. The byte follows from an entry's name, so the lock covers an entry
/// that is yet to be written, or is replaced. It excludes threads as it does processes, and ends with its process.
/// python/patch/rewarp_patch/cache.py takes the same locks.
class CacheLock {
 public:
  enum class Purpose : uint8_t {
    Use,     ///< Shared. It keeps an entry or a draft from being removed.
    Remove,  ///< Does not wait for those who use it.
    Make,    ///< Waits only for others who make the same entry.
    Count,   ///< For the ledger's own contents. It takes no name.
  };

  CacheLock(const std::filesystem::path& folder, Purpose purpose, std::string_view name = {});
  CacheLock(const CacheLock&) = delete;
  CacheLock& operator=(const CacheLock&) = delete;
  ~CacheLock();

  /// Neither is true on a file system that has no locks.
  bool isHeld() const { return error_ == 0; }
  bool isRefused() const;

  int ledger() const { return ledger_.get(); }

 private:
  Descriptor ledger_;
  int error_ = 0;
};

}  // namespace rewarp::runtime
