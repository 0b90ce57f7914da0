#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "port/spec/origin.h"

namespace rewarp::port::operators {

/// A folder of a git checkout, as data: its configuration, hooks and filters never run. Only files of the commit are
/// read, and each is compared with the commit as it is read. Failures are BadInput Errors at `origin`.
class Checkout {
 public:
  struct File {
    std::string path;
    std::string blob;
    bool isLink = false;
  };

  Checkout(const std::filesystem::path& folder, Origin origin);

  const std::filesystem::path& root() const { return root_; }
  const std::string& revision() const { return revision_; }
  /// In order of their paths.
  const std::vector<File>& files() const { return files_; }
  const File* find(std::string_view path) const;
  /// The file of that path, or those below that folder.
  std::span<const File> under(const std::string& path) const;

  /// The committed bytes; of a symbolic link, the path in it. Throws `dirty_checkout` if the file has changed.
  std::string read(const File& file);
  /// Does so for each file that has not been read.
  void requireClean();

 private:
  void list(const std::filesystem::path& repository);
  std::string git(std::vector<std::string> variables, const std::vector<std::string>& arguments) const;
  std::optional<std::string> contentsOf(const File& file);

  Origin origin_;
  std::filesystem::path root_;
  std::string revision_;
  std::vector<File> files_;
  std::vector<bool> isRead_;
  std::set<std::string> plainFolders_;  ///< Those that no symbolic link leads to.
};

}  // namespace rewarp::port::operators
