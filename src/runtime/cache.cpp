#include "runtime/cache.h"

#include <fmt/core.h>
#include <unistd.h>

#include <stdexcept>
#include <utility>

#include "runtime/cache_lock.h"
#include "runtime/cache_warning.h"
#include "support/byte_size.h"
#include "support/diagnostic.h"
#include "support/environment.h"
#include "support/hash.h"

namespace rewarp::runtime {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kDefaultBound = 5'000'000'000;

/// Several users may be given one directory.
fs::path entriesIn(const fs::path& directory) { return directory / fmt::format("entries-{}", geteuid()); }

/// Each directory has its own, so that a new one starts empty.
fs::path spareFor(const fs::path& directory) {
  constexpr size_t kDigits = 8;
  const std::string hash = hashOf(entriesIn(directory).lexically_normal().native()).substr(0, kDigits);
  return fs::absolute(environmentVariable("TMPDIR").value_or("/tmp")) / ("rewarp-cache-" + hash);
}

}  // namespace

fs::path Cache::defaultDirectory() {
  if (const auto directory = environmentVariable("REWARP_CACHE_DIR")) return *directory;
  if (const auto base = environmentVariable("XDG_CACHE_HOME")) return fs::path(*base) / "rewarp";
  if (const auto home = environmentVariable("HOME")) return fs::path(*home) / ".cache/rewarp";
  return {};
}

Cache::Cache(const fs::path& directory)
    : directory_(directory.empty() ? directory : fs::absolute(directory)),
      spareDirectory_(spareFor(directory_)),
      bound_(sizeFromEnvironment("REWARP_CACHE_SIZE", kDefaultBound)) {
  if (directory_.empty()) {
    whyUnusable_ = "HOME is not set";
    return;
  }
  try {
    usual_.emplace(entriesIn(directory_), bound_);
  } catch (const std::runtime_error& error) {
    whyUnusable_ = error.what();
  }
}

// The spare comes first, as what it holds is the later of two entries with one name.
std::optional<Cache::Entry> Cache::find(std::string_view name) const {
  const std::optional<CacheFolder> spare = spareIfMade();
  std::optional<Entry> entry = spare ? spare->read(name) : std::nullopt;
  if (!entry) return usual_ ? usual_->read(name) : std::nullopt;
  try {
    entry = usual().write(name, entry->contents);
    std::error_code ignored;
    spare->remove(name, ignored);
  } catch (const std::runtime_error& error) {
    warnOfCache(withSpare(error.what()));
  }
  return entry;
}

Cache::Entry Cache::store(std::string_view name, std::string contents) const {
  try {
    return storeOrThrow(name, contents);
  } catch (const Error& error) {
    if (error.failure() != Failure::BadInput) throw;
    warnOfCache(error.what());
    return {.contents = std::move(contents)};
  }
}

Cache::Entry Cache::storeOrThrow(std::string_view name, std::string_view contents) const {
  if (kindOfEntry(name) == nullptr) internalError(fmt::format("'{}' is no kind of cache entry", name));
  std::string reason;
  try {
    Entry entry = usual().write(name, contents);
    std::error_code ignored;
    if (const std::optional<CacheFolder> spare = spareIfMade()) spare->remove(name, ignored);
    return entry;
  } catch (const std::runtime_error& error) {
    reason = error.what();
  }
  try {
    Entry entry = spare().write(name, contents);
    warnOfCache(withSpare(reason));
    return entry;
  } catch (const std::runtime_error& error) {
    throw Error(Failure::BadInput,
                Diagnostic{.code = "cache_unusable",
                           .message = withoutSpare(reason, error.what()),
                           .suggestedFix = "make room there, or set REWARP_CACHE_DIR to a directory of your own"});
  }
}

std::shared_ptr<const CacheLock> Cache::lockToMake(std::string_view name) const {
  // Without a lock, makers only repeat each other's work.
  return usual_ ? std::make_shared<CacheLock>(usual_->path(), CacheLock::Purpose::Make, name) : nullptr;
}

std::optional<std::string> Cache::problem() const {
  std::string reason;
  try {
    usual().requireRoom(1);
    return std::nullopt;
  } catch (const std::runtime_error& error) {
    reason = error.what();
  }
  try {
    spare().requireRoom(1);
    return withSpare(reason);
  } catch (const std::runtime_error& error) {
    return withoutSpare(reason, error.what());
  }
}

std::vector<CacheFolder> Cache::folders() const {
  std::vector<CacheFolder> folders;
  if (usual_) folders.push_back(*usual_);
  if (std::optional<CacheFolder> spare = spareIfMade()) folders.push_back(std::move(*spare));
  return folders;
}

const CacheFolder& Cache::usual() const {
  if (!usual_) throw std::runtime_error(whyUnusable_);
  return *usual_;
}

CacheFolder Cache::spare() const {
  // Anyone can make a folder of this name first.
  createPrivateDirectory(spareDirectory_);
  return {entriesIn(spareDirectory_), bound_};
}

std::optional<CacheFolder> Cache::spareIfMade() const {
  if (access(spareDirectory_.c_str(), F_OK) != 0) return std::nullopt;
  try {
    return spare();
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

std::string Cache::describe(std::string_view reason) const {
  const std::string place = directory_.empty() ? "" : fmt::format(" in '{}'", directory_.string());
  return fmt::format("cannot keep a cache{}: {}", place, reason);
}

std::string Cache::withSpare(std::string_view reason) const {
  return fmt::format("{}; new entries go to '{}'", describe(reason), spareDirectory_.string());
}

std::string Cache::withoutSpare(std::string_view reason, std::string_view spareReason) const {
  return fmt::format("{}; nor in '{}': {}", describe(reason), spareDirectory_.string(), spareReason);
}

}  // namespace rewarp::runtime
