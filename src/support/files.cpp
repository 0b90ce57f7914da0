#include "support/files.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <random>
#include <system_error>

#include "support/descriptor.h"
#include "support/diagnostic.h"
#include "support/environment.h"

namespace rewarp {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(std::string_view action, const fs::path& path, int error) {
  throw Error(Failure::BadInput, Diagnostic{.code = "file_error",
                                            .message = fmt::format("cannot {} '{}': {}", action, path.string(),
                                                                   std::generic_category().message(error))});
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

}  // namespace

std::string readFile(const fs::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) fail("read", path, errno);
  std::string contents;
  std::array<char, 16384> chunk;
  while (const ssize_t count = read(file.get(), chunk.data(), chunk.size())) {
    if (count < 0 && errno != EINTR) fail("read", path, errno);
    if (count > 0) contents.append(chunk.data(), count);
  }
  return contents;
}

std::string readTextFile(const fs::path& path) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  const std::string bytes = readFile(path);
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

TemporaryDirectory::TemporaryDirectory() : TemporaryDirectory(environmentVariable("TMPDIR").value_or("/tmp")) {}

TemporaryDirectory::TemporaryDirectory(const fs::path& parent) {
  std::string pattern = fs::absolute(parent / "rewarp-XXXXXX");
  if (mkdtemp(pattern.data()) == nullptr) fail("create a directory in", parent, errno);
  path_ = pattern;
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace rewarp
