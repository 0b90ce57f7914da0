#include "runtime/cache_folder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <ctime>
#include <random>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "runtime/cache_lock.h"
#include "support/diagnostic.h"
#include "support/files.h"
#include "support/hash.h"

namespace rewarp::runtime {
namespace {

namespace fs = std::filesystem;
using Purpose = CacheLock::Purpose;

constexpr uint64_t kBlockBytes = 4096;
/// The ledger misses what pip writes, and an entry whose writer is killed at the last moment.
constexpr int64_t kSecondsBetweenSurveys = int64_t{24} * 60 * 60;
/// Where there are no locks, whatever was touched this lately may be in use.
constexpr std::chrono::hours kPresumedUse{1};

/// The contents of the file that also carries the locks. It spares most writers a survey of the folder.
struct Ledger {
  uint64_t bytes = 0;
  int64_t surveyed = 0;  ///< When they were last added up, in seconds since 1970.

  static Ledger read(const CacheLock& lock) {
    Ledger ledger;
    return pread(lock.ledger(), &ledger, sizeof ledger, 0) == sizeof ledger ? ledger : Ledger();
  }

  /// A failure only brings the next survey nearer.
  void write(const CacheLock& lock) const { std::ignore = pwrite(lock.ledger(), this, sizeof *this, 0); }
};

[[noreturn]] void fail(int error) { throw std::system_error(error, std::generic_category()); }

/// It covers the name, so that an entry cannot pass for another.
std::string checksum(std::string_view name, std::string_view contents) {
  return Hasher().add(name).add(contents).digest();
}

uint64_t inBlocks(uint64_t bytes) { return (bytes / kBlockBytes + 1) * kBlockBytes; }

/// Other processes remove files all the while, so an error only ends the list.
std::vector<fs::path> childrenOf(const fs::path& folder) {
  std::vector<fs::path> children;
  std::error_code error;
  for (fs::directory_iterator at(folder, error); at != fs::directory_iterator(); at.increment(error)) {
    children.push_back(*at);
  }
  return children;
}

uint64_t bytesUnder(const fs::path& path) {
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0) return 0;
  if (!S_ISDIR(status.st_mode)) return inBlocks(status.st_size);
  uint64_t bytes = kBlockBytes;
  for (const fs::path& child : childrenOf(path)) bytes += bytesUnder(child);
  return bytes;
}

bool removeUnlessUsed(const fs::path& folder, const fs::path& path, std::error_code& error) {
  const CacheLock lock(folder, Purpose::Remove, path.filename().native());
  if (lock.isRefused()) return false;
  if (!lock.isHeld() && fs::last_write_time(path, error) > fs::file_time_type::clock::now() - kPresumedUse)
    return false;
  fs::remove_all(path, error);
  return !error;
}

/// Returns 0, or the error number.
int writeDraft(const fs::path& path, std::string_view contents, std::string_view checksum) {
  std::FILE* file = std::fopen(path.c_str(), "wxe");
  if (file == nullptr) return errno;
  // Some entries are programs, which another process may start as soon as they have their names.
  fchmod(fileno(file), S_IRWXU);
  int error = 0;
  for (const std::string_view part : {contents, checksum}) {
    if (error == 0 && std::fwrite(part.data(), 1, part.size(), file) != part.size()) error = errno;
  }
  return std::fclose(file) != 0 && error == 0 ? errno : error;
}

}  // namespace

void createPrivateDirectory(const fs::path& path) {
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0) {
    std::error_code error;
    fs::create_directories(path.parent_path(), error);
    if (error) throw std::system_error(error);
    if ((mkdir(path.c_str(), S_IRWXU) != 0 && errno != EEXIST) || lstat(path.c_str(), &status) != 0) fail(errno);
  }
  if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    throw std::runtime_error(fmt::format("'{}' is not a directory that only you can write to", path.string()));
  }
  if ((status.st_mode & (S_IRWXG | S_IRWXO)) != 0) chmod(path.c_str(), status.st_mode & S_IRWXU);
}

CacheFolder::CacheFolder(fs::path path, uint64_t bound) : path_(std::move(path)), bound_(bound) {
  createPrivateDirectory(path_);
}

std::optional<CacheFolder::Entry> CacheFolder::read(std::string_view name) const {
  Entry entry{.path = path_ / name, .lease = std::make_shared<CacheLock>(path_, Purpose::Use, name)};
  try {
    entry.contents = readFile(entry.path);
  } catch (const Error&) {
    return std::nullopt;
  }
  if (entry.contents.size() < kHashDigits) return std::nullopt;
  const std::string stored = entry.contents.substr(entry.contents.size() - kHashDigits);
  entry.contents.resize(entry.contents.size() - kHashDigits);
  if (stored != checksum(name, entry.contents)) return std::nullopt;
  utimensat(AT_FDCWD, entry.path.c_str(), nullptr, 0);
  return entry;
}

// Asking first keeps a large entry from filling the disk for a moment, and so from failing another program.
void CacheFolder::requireRoom(uint64_t bytes) const {
  if (faccessat(AT_FDCWD, path_.c_str(), W_OK, AT_EACCESS) != 0) fail(errno);
  std::error_code unknown;
  const fs::space_info space = fs::space(path_, unknown);
  if (space.capacity != 0 && (geteuid() == 0 ? space.free : space.available) < inBlocks(bytes)) fail(ENOSPC);
}

CacheFolder::Entry CacheFolder::write(std::string_view name, std::string_view contents) const {
  sweepDrafts();
  requireRoom(contents.size() + kHashDigits);
  if (mkdir(drafts().c_str(), S_IRWXU) != 0 && errno != EEXIST) fail(errno);

  const std::string draftName = hashOf(fmt::format("{} {} {}", name, getpid(), std::random_device()()));
  const fs::path draft = drafts() / draftName;
  const CacheLock writing(path_, Purpose::Use, draftName);
  Entry entry{.path = path_ / name, .lease = std::make_shared<CacheLock>(path_, Purpose::Use, name)};
  int error = writeDraft(draft, contents, checksum(name, contents));
  if (error == 0 && rename(draft.c_str(), entry.path.c_str()) != 0) error = errno;
  if (error != 0) {
    unlink(draft.c_str());
    fail(error);
  }
  count(inBlocks(contents.size() + kHashDigits));
  entry.contents = contents;
  return entry;
}

std::vector<CacheFolder::Listed> CacheFolder::list() const {
  std::vector<Listed> entries;
  for (const fs::path& path : childrenOf(path_)) {
    const std::string name = path.filename();
    const CacheKind* kind = kindOfEntry(name);
    if (kind == nullptr) continue;
    std::error_code gone;
    const fs::file_time_type lastUse = fs::last_write_time(path, gone);
    if (!gone) entries.push_back({name, kind, bytesUnder(path), lastUse});
  }
  return entries;
}

bool CacheFolder::remove(std::string_view name, std::error_code& error) const {
  return removeUnlessUsed(path_, path_ / name, error);
}

void CacheFolder::trim() const {
  sweepDrafts();
  const CacheLock lock(path_, Purpose::Count);
  Ledger{evict(), std::time(nullptr)}.write(lock);
}

void CacheFolder::sweepDrafts() const {
  for (const fs::path& draft : childrenOf(drafts())) {
    const std::string name = draft.filename();
    std::error_code ignored;
    if (hashInName(name) == name) removeUnlessUsed(path_, draft, ignored);
  }
}

void CacheFolder::count(uint64_t addedBytes) const {
  const CacheLock lock(path_, Purpose::Count);
  Ledger ledger = Ledger::read(lock);
  const int64_t now = std::time(nullptr);
  const bool isRecent = ledger.surveyed <= now && ledger.surveyed > now - kSecondsBetweenSurveys;
  if (isRecent && ledger.bytes <= bound_ && addedBytes <= bound_ - ledger.bytes) {
    ledger.bytes += addedBytes;
  } else {
    ledger = {evict(), now};
  }
  ledger.write(lock);
}

uint64_t CacheFolder::evict() const {
  std::vector<Listed> entries = list();
  uint64_t left = 0;
  for (const Listed& entry : entries) left += entry.bytes;
  if (left <= bound_) return left;

  // An entry that could never fit goes first, or it would push out all the others. The slack puts off the next survey.
  const uint64_t goal = bound_ / 10 * 9;
  std::ranges::sort(entries, {}, [&](const Listed& entry) {
    return std::tuple(entry.bytes <= goal, entry.kind->isCostly, entry.lastUse);
  });
  uint64_t inUse = 0;
  for (const Listed& entry : entries) {
    if (left <= goal) break;
    std::error_code ignored;
    if (!remove(entry.name, ignored)) inUse += entry.bytes;
    left -= entry.bytes;
  }
  return left + inUse;
}

}  // namespace rewarp::runtime
