#include "support/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstdlib>
#include <random>
#include <system_error>

#include "support/descriptor.h"
#include "support/diagnostic.h"
#include "support/environment.h"
#include "support/limits.h"

namespace rewarp {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(std::string_view action, const fs::path& path, int error, std::string fix = {}) {
  throw Error(Failure::BadInput, Diagnostic{.code = "file_error",
                                            .message = fmt::format("cannot {} '{}': {}", action, path.string(),
                                                                   std::generic_category().message(error)),
                                            .suggestedFix = std::move(fix)});
}

/// 0 for a pipe or a device.
size_t knownSize(const fs::path& path) {
  std::error_code unknown;
  const uintmax_t size = fs::file_size(path, unknown);
  return unknown ? 0 : size;
}

/// Returns 0, or the error number.
int writeTo(int descriptor, std::string_view contents) {
  while (!contents.empty()) {
    const ssize_t written = write(descriptor, contents.data(), contents.size());
    if (written < 0 && errno != EINTR) return errno;
    if (written > 0) contents.remove_prefix(written);
  }
  return 0;
}

int writeTo(const fs::path& path, int flags, std::string_view contents) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC | flags, 0666));
  return file ? writeTo(file.get(), contents) : errno;
}

constexpr std::string_view kScratchPrefix = "rewarp-scratch-";
constexpr std::string_view kScratchSuffix = "-XXXXXX";
/// A process in another container may seem to have ended, so a folder must also have lain untouched for this long.
constexpr std::chrono::hours kAbandoned{24};

/// A process that is killed leaves its temporary directories.
void removeAbandoned(const fs::path& parent) {
  std::error_code error;
  for (fs::directory_iterator at(parent, error); at != fs::directory_iterator(); at.increment(error)) {
    const std::string name = at->path().filename();
    if (!name.starts_with(kScratchPrefix)) continue;
    pid_t owner = 0;
    const std::string_view rest =
        std::from_chars(name.data() + kScratchPrefix.size(), name.data() + name.size(), owner).ptr;
    if (owner <= 0 || !rest.starts_with('-') || rest.size() != kScratchSuffix.size()) continue;
    struct stat status{};
    if (lstat(at->path().c_str(), &status) != 0 || status.st_uid != geteuid() || status.st_mode != (S_IFDIR | S_IRWXU))
      continue;
    const bool isOld =
        std::chrono::system_clock::from_time_t(status.st_mtime) + kAbandoned < std::chrono::system_clock::now();
    if (std::error_code ignored; isOld && kill(owner, 0) != 0 && errno == ESRCH) fs::remove_all(at->path(), ignored);
  }
}

}  // namespace

std::string readFile(const fs::path& path) { return readStartOf(path, SIZE_MAX); }

std::string readStartOf(const fs::path& path, size_t count) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) fail("read", path, errno);
  std::string contents;
  contents.reserve(std::min(knownSize(path), count));
  std::array<char, 16384> chunk;
  while (const ssize_t got = read(file.get(), chunk.data(), std::min(chunk.size(), count - contents.size()))) {
    if (got < 0 && errno != EINTR) fail("read", path, errno);
    if (got > 0) contents.append(chunk.data(), got);
  }
  return contents;
}

std::string readFileUpTo(const fs::path& path, size_t limit) {
  if (knownSize(path) <= limit) {
    if (std::string contents = readStartOf(path, limit + 1); contents.size() <= limit) return contents;
  }
  throw Error(Failure::BadInput,
              Diagnostic{.code = "file_error",
                         .message = fmt::format("cannot read '{}': it is larger than the limit of {} MiB",
                                                path.string(), limit >> 20),
                         .suggestedFix = "check that this is the right file"});
}

std::string readTextFile(const fs::path& path) { return readTextFileUpTo(path, kMaxTextBytes); }

std::string readTextFileUpTo(const fs::path& path, size_t limit) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  const std::string bytes = readFileUpTo(path, limit);
  // Windows PowerShell's `>` writes it.
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) {
    throw Error(Failure::BadInput,
                Diagnostic{.code = "file_error",
                           .message = fmt::format("cannot read '{}': it is in UTF-16", path.string()),
                           .suggestedFix = "save it as UTF-8"});
  }
  std::string text;
  text.reserve(bytes.size());
  for (size_t i = bytes.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0; i < bytes.size(); ++i) {
    if (bytes[i] != '\r' || bytes[i + 1] != '\n') text += bytes[i];
  }
  return text;
}

void writeFile(const fs::path& path, std::string_view contents) {
  std::error_code ignored;
  const fs::file_status old = fs::status(path, ignored);
  if (fs::exists(old) && !fs::is_regular_file(old)) {
    if (const int error = writeTo(path, 0, contents)) fail("write", path, error);
    return;
  }

  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    if (!fs::equivalent(path, fmt::format("/dev/fd/{}", stream), ignored)) continue;
    if (const int error = writeTo(stream, contents)) fail("write", path, error);
    return;
  }

  const fs::path target = fs::exists(old) ? fs::canonical(path, ignored) : path;
  const fs::path draft = target.parent_path() / fmt::format(".rewarp-{}-{:x}", getpid(), std::random_device()());
  int error = writeTo(draft, O_CREAT | O_EXCL, contents);
  if (error == 0 && fs::exists(old)) fs::permissions(draft, old.permissions(), ignored);
  if (error == 0 && rename(draft.c_str(), target.c_str()) != 0) error = errno;
  if (error == 0) return;
  fs::remove(draft, ignored);
  fail("write", path, error);
}

void createDirectories(const fs::path& path) {
  std::error_code error;
  if (!path.empty()) fs::create_directories(path, error);
  if (error) fail("create the directory", path, error.value());
}

// rewarp-compile is given a folder that its parent removes.
TemporaryDirectory::TemporaryDirectory()
    : TemporaryDirectory(
          environmentVariable("REWARP_SCRATCH").value_or(environmentVariable("TMPDIR").value_or("/tmp"))) {
  if (static std::atomic_flag swept; !swept.test_and_set()) removeAbandoned(path_.parent_path());
}

TemporaryDirectory::TemporaryDirectory(const fs::path& parent) {
  std::string pattern = fs::absolute(parent / fmt::format("{}{}{}", kScratchPrefix, getpid(), kScratchSuffix));
  if (mkdtemp(pattern.data()) == nullptr) {
    const int error = errno;
    const bool isChosen = environmentVariable("TMPDIR") == parent.native();
    fail("create a directory in", parent, error, isChosen ? "set TMPDIR to a directory that you can write to" : "");
  }
  path_ = pattern;
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace rewarp
