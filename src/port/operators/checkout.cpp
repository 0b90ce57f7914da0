#include "port/operators/checkout.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "port/operators/digest.h"
#include "support/environment.h"
#include "support/files.h"
#include "support/process.h"

namespace rewarp::port::operators {
namespace {

namespace fs = std::filesystem;

std::string withoutLineEnd(std::string text) {
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

/// git writes CRLF for LF where the user's configuration or the attributes say so.
std::string withUnixLines(std::string_view text) {
  std::string result;
  for (size_t i = 0; i < text.size(); ++i) {
    if (!text.substr(i).starts_with("\r\n")) result += text[i];
  }
  return result;
}

}  // namespace

Checkout::Checkout(const fs::path& folder, Origin origin) : origin_(std::move(origin)) {
  std::error_code error;
  root_ = fs::canonical(folder, error);
  if (error || !fs::is_directory(root_, error)) {
    origin_.fail("missing_checkout", fmt::format("there is no folder '{}'", folder.string()),
                 "clone the source there; a lock's path is relative to the lock");
  }
  fs::path top = root_;
  while (!fs::exists(top / ".git", error) && top.has_relative_path()) top = top.parent_path();
  if (!fs::exists(top / ".git", error)) {
    origin_.fail("missing_checkout", fmt::format("'{}' is not in a git checkout", folder.string()),
                 "get the source with `git clone`: an archive has no revision");
  }
  list(top);
  if (files_.empty()) origin_.fail("missing_checkout", fmt::format("no file of '{}' is committed", folder.string()));
  isRead_.resize(files_.size());
}

std::string Checkout::git(std::vector<std::string> variables, const std::vector<std::string>& arguments) const {
  constexpr int kNotFound = 127;
  variables.insert(variables.begin(), {"env", "-i", "PATH=" + environmentVariable("PATH").value_or("/usr/bin:/bin"),
                                       "GIT_CONFIG_NOSYSTEM=1"});
  variables.emplace_back("git");
  variables.insert(variables.end(), arguments.begin(), arguments.end());
  ProcessResult result = runProcess(variables);
  if (result.exitCode == kNotFound) {
    throw Error(Failure::Unsupported,
                Diagnostic{.code = "missing_tool", .message = "git is not on the PATH", .suggestedFix = "install git"});
  }
  if (!result.succeeded()) {
    origin_.fail("missing_checkout",
                 fmt::format("git finds no commit with files for '{}': {}", root_.string(),
                             result.errors.substr(0, result.errors.find('\n'))),
                 "clone the source again");
  }
  return std::move(result.output);
}

void Checkout::list(const fs::path& repository) {
  // These two read only references. Objects are read through an empty repository of our own, since a checkout's
  // configuration can name programs: a monitor, filters, and a remote for the objects that it lacks.
  const std::string theirs = "GIT_DIR=" + (repository / ".git").string();
  revision_ = withoutLineEnd(git({theirs}, {"rev-parse", "--verify", "HEAD"}));
  const std::string objects = withoutLineEnd(git({theirs}, {"rev-parse", "--git-path", "objects"}));
  const TemporaryDirectory ours;
  createDirectories(ours.path() / "refs");
  writeFile(ours.path() / "HEAD", "ref: refs/heads/main\n");
  if (revision_.size() == kSha256Digits) {
    writeFile(ours.path() / "config", "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n");
  }
  const std::string folder = root_ == repository ? "" : root_.lexically_relative(repository).string();
  std::istringstream listing(git({"GIT_DIR=" + ours.path().string(), "GIT_OBJECT_DIRECTORY=" + objects},
                                 {"ls-tree", "-r", "-z", "--full-tree", revision_ + ":" + folder}));
  for (std::string mode, type, blob, path; listing >> mode >> type >> blob && getline(listing.ignore(), path, '\0');) {
    if (type == "blob") files_.push_back({path, blob, mode == "120000"});
  }
  std::ranges::sort(files_, {}, &File::path);
}

const Checkout::File* Checkout::find(std::string_view path) const {
  const auto found = std::ranges::lower_bound(files_, path, std::less(), &File::path);
  return found != files_.end() && found->path == path ? &*found : nullptr;
}

std::span<const Checkout::File> Checkout::under(const std::string& path) const {
  if (path == ".") return files_;
  if (const File* file = find(path)) return {file, 1};
  const auto from = [&](char next) { return std::ranges::lower_bound(files_, path + next, {}, &File::path); };
  return {from('/'), from('/' + 1)};
}

std::optional<std::string> Checkout::contentsOf(const File& file) {
  std::error_code error;
  const fs::path path = root_ / file.path;
  if (const fs::path folder = path.parent_path(); !plainFolders_.contains(folder)) {
    if (file.path.starts_with('/') || fs::canonical(folder, error) != folder) return std::nullopt;
    plainFolders_.insert(folder);
  }
  const fs::file_status status = fs::symlink_status(path, error);
  if (file.isLink && fs::is_symlink(status)) return fs::read_symlink(path, error).string();
  return fs::is_regular_file(status) ? std::optional(readFile(path)) : std::nullopt;
}

std::string Checkout::read(const File& file) {
  std::optional<std::string> contents = contentsOf(file);
  const auto isCommitted = [&] { return blobNameOf(*contents, file.blob.size()) == file.blob; };
  if (contents && !isCommitted()) {
    contents = withUnixLines(*contents);
    if (!isCommitted()) contents.reset();
  }
  if (!contents) {
    origin_.fail("dirty_checkout",
                 fmt::format("'{}' is changed or missing since commit {:.12}", (root_ / file.path).string(), revision_),
                 "undo the change; or commit it, and lock the new revision");
  }
  isRead_[&file - files_.data()] = true;
  return std::move(*contents);
}

void Checkout::requireClean() {
  for (size_t i = 0; i < files_.size(); ++i) {
    if (!isRead_[i]) read(files_[i]);
  }
}

}  // namespace rewarp::port::operators
