#include "runtime/cache.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "support/diagnostic.h"
#include "support/environment.h"
#include "support/files.h"
#include "support/hash.h"

namespace rewarp::runtime {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void unusable(std::string_view reason) {
  throw Error(Failure::BadInput, Diagnostic{.code = "cache_unusable",
                                            .message = fmt::format("cannot keep a cache: {}", reason),
                                            .suggestedFix = "set REWARP_CACHE_DIR to a directory of your own"});
}

void createPrivateDirectory(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path.parent_path(), error);
  struct stat status{};
  if (!error && ((mkdir(path.c_str(), S_IRWXU) != 0 && errno != EEXIST) || lstat(path.c_str(), &status) != 0)) {
    error.assign(errno, std::generic_category());
  }
  if (error) unusable(fmt::format("'{}': {}", path.string(), error.message()));
  if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    unusable(fmt::format("'{}' is not a directory that only you can write to", path.string()));
  }
}

/// It covers the name, so that an entry cannot pass for another.
std::string checksum(std::string_view name, std::string_view contents) {
  return Hasher().add(name).add(contents).digest();
}

}  // namespace

fs::path Cache::defaultDirectory() {
  if (const auto directory = environmentVariable("REWARP_CACHE_DIR")) return *directory;
  if (const auto base = environmentVariable("XDG_CACHE_HOME")) return fs::path(*base) / "rewarp";
  if (const auto home = environmentVariable("HOME")) return fs::path(*home) / ".cache/rewarp";
  unusable("HOME is not set");
}

Cache::Cache(const fs::path& directory)
    : directory_(fs::absolute(directory)), entries_(directory_ / fmt::format("entries-{}", geteuid())) {
  createPrivateDirectory(entries_);
}

std::optional<Cache::Entry> Cache::find(std::string_view name) const {
  Entry entry{entries_ / name};
  try {
    entry.contents = readFile(entry.path);
  } catch (const Error&) {
    return std::nullopt;
  }
  if (entry.contents.size() < kHashDigits) return std::nullopt;
  const std::string stored = entry.contents.substr(entry.contents.size() - kHashDigits);
  entry.contents.resize(entry.contents.size() - kHashDigits);
  if (stored != checksum(name, entry.contents)) return std::nullopt;
  return entry;
}

Cache::Entry Cache::store(std::string_view name, std::string contents) const {
  writeFile(entries_ / name, contents + checksum(name, contents));
  return {entries_ / name, std::move(contents)};
}

Cache::Usage Cache::usage() const {
  Usage usage;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(entries_, error)) {
    const uint64_t size = entry.file_size(error);
    if (error) continue;  // Another process has just removed it.
    ++usage.entries;
    usage.bytes += size;
  }
  return usage;
}

void Cache::clear() const {
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(entries_, error)) {
    fs::remove_all(entry, error);
    if (error) unusable(fmt::format("'{}': {}", entry.path().string(), error.message()));
  }
}

}  // namespace rewarp::runtime
