#include "port/session/retention.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <set>
#include <string>
#include <vector>

#include "support/byte_size.h"
#include "support/diagnostic.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/variables.h"

namespace rewarp::port {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSeal = ".seal";
constexpr std::string_view kDraftPrefix = ".rewarp-draft-";
/// Writing a draft takes a moment.
constexpr std::chrono::hours kAbandoned{1};

struct Seal {
  uint64_t bytes = 0;
  /// Of the record's name, so that a copy is the user's, and of each file's name, size and time.
  std::string digest;
};

std::string nameOf(const fs::path& recordOrDraft) {
  const std::string name = recordOrDraft.filename();
  return name.starts_with(kDraftPrefix) ? name.substr(kDraftPrefix.size()) : name;
}

Seal sealFor(const fs::path& record) {
  Seal seal;
  std::set<std::string> files;
  std::error_code error;
  for (fs::recursive_directory_iterator at(record, error); at != fs::recursive_directory_iterator();
       at.increment(error)) {
    struct stat status{};
    if (at->path() == record / kSeal || lstat(at->path().c_str(), &status) != 0 || S_ISDIR(status.st_mode)) continue;
    seal.bytes += status.st_size;
    // Archives keep whole seconds.
    files.insert(
        fmt::format("{} {} {}", at->path().lexically_relative(record).native(), status.st_size, status.st_mtime));
  }
  Hasher digest;
  digest.add(nameOf(record));
  for (const std::string& file : files) digest.add(file);
  seal.digest = digest.digest();
  return seal;
}

struct Sealed {
  fs::path record;
  fs::file_time_type time;
  Seal seal;
};

bool isOwnFolder(const fs::path& path) {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid();
}

bool holds(const fs::path& record, const fs::path& file) {
  std::error_code missing;
  const fs::path inside = fs::relative(file, record, missing);
  return !file.empty() && !inside.empty() && *inside.begin() != "..";
}

/// Nobody sees half a record, and what a kill leaves of it is a draft.
void removeRecord(const fs::path& record) {
  std::error_code error;
  fs::rename(record, draftOf(record), error);
  if (!error) fs::remove_all(draftOf(record), error);
}

}  // namespace

Retention Retention::fromEnvironment() {
  Retention retention;
  retention.bytes = sizeFromEnvironment("REWARP_SESSIONS_SIZE", retention.bytes);
  retention.records = countFromEnvironment("REWARP_SESSIONS_KEPT", UINT32_MAX, "to keep no record, pass --no-session")
                          .value_or(retention.records);
  return retention;
}

void createRecordFolder(const fs::path& folder) {
  createDirectories(folder.parent_path());
  if (mkdir(folder.c_str(), S_IRWXU) == 0) return;
  const std::string cause = std::generic_category().message(errno);
  throw Error(Failure::BadInput, Diagnostic{.code = "file_error",
                                            .message = fmt::format("cannot create a directory in '{}': {}",
                                                                   folder.parent_path().string(), cause)});
}

Diagnostic sessionNotSaved(const Error& error) {
  return {.severity = Severity::Warning,
          .code = "session_not_saved",
          .message = error.what(),
          .suggestedFix = "pass --session-root DIR or --no-session"};
}

fs::path draftOf(const fs::path& record) { return record.parent_path() / (std::string(kDraftPrefix) + nameOf(record)); }

void sealRecord(const fs::path& record) {
  const Seal seal = sealFor(record);
  writeFile(record / kSeal, fmt::format("{} {}\n", seal.bytes, seal.digest));
}

void pruneRecords(const fs::path& latest, const Retention& retention, const fs::path& input) {
  std::vector<Sealed> records;
  uint64_t bytes = 0;
  std::error_code error;
  for (fs::directory_iterator at(latest.parent_path(), error); at != fs::directory_iterator(); at.increment(error)) {
    const fs::path& path = at->path();
    if (!isOwnFolder(path)) continue;
    std::error_code gone;
    if (path == draftOf(path)) {
      const bool isOld = fs::last_write_time(path, gone) < fs::file_time_type::clock::now() - kAbandoned;
      if (isOld && !gone) fs::remove_all(path, gone);
      continue;
    }
    Sealed sealed{path, fs::last_write_time(path / kSeal, gone)};
    if (path.filename() == latest.filename()) sealed.time = fs::file_time_type::max();
    const bool hasSeal = !(std::ifstream(path / kSeal) >> sealed.seal.bytes >> sealed.seal.digest).fail();
    if (!hasSeal) continue;
    bytes += sealed.seal.bytes;
    records.push_back(std::move(sealed));
  }
  if (records.size() <= retention.records && bytes <= retention.bytes) return;

  std::erase_if(records, [](const Sealed& sealed) { return sealFor(sealed.record).digest != sealed.seal.digest; });
  std::ranges::sort(records, std::greater(), &Sealed::time);
  bytes = 0;
  for (size_t i = 0; i < records.size(); ++i) {
    bytes += records[i].seal.bytes;
    const bool isPastBounds = i != 0 && (i >= retention.records || bytes > retention.bytes);
    if (isPastBounds && !holds(records[i].record, input)) removeRecord(records[i].record);
  }
}

}  // namespace rewarp::port
