#pragma once

#include <filesystem>
#include <string>
#include <string_view>

/// Everything here throws a BadInput Error that names the path and the cause.
namespace rewarp {

std::string readFile(const std::filesystem::path& path);

/// The same without a UTF-8 byte order mark, and with CRLF as LF.
std::string readTextFile(const std::filesystem::path& path);

/// Writes beside `path`, then renames, so that nobody sees half a file and a failure keeps the old one.
/// A symbolic link is followed; a device, a pipe or a redirected standard stream is written in place.
void writeFile(const std::filesystem::path& path, std::string_view contents);

void createDirectories(const std::filesystem::path& path);

/// A new directory that only this user can enter, removed with its contents.
class TemporaryDirectory {
 public:
  /// In $TMPDIR, else /tmp.
  TemporaryDirectory();
  explicit TemporaryDirectory(const std::filesystem::path& parent);
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace rewarp
