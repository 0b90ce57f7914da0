#include "port/operators/index.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <tuple>

#include "port/operators/digest.h"
#include "port/operators/license.h"
#include "port/operators/survey.h"
#include "support/files.h"

namespace rewarp::port::operators {
namespace {

namespace fs = std::filesystem;

constexpr const char* kRelock = "if the change is meant, write a new lock with `rewarp library lock --force`";

void warn(Lock& lock, Diagnostic diagnostic) {
  diagnostic.severity = Severity::Warning;
  lock.warnings.push_back(std::move(diagnostic));
}

/// Requires that the commit has this path, and that no symbolic link is on the way to it.
void requirePath(const Checkout& checkout, const std::string& path, const Origin& origin) {
  for (fs::path part = path; !part.empty(); part = part.parent_path()) {
    if (const Checkout::File* file = checkout.find(part.string()); file != nullptr && file->isLink) {
      origin.fail("path_outside_source", fmt::format("'{}' is a symbolic link, which is never followed", part.string()),
                  "name the files themselves, inside the source");
    }
  }
  if (checkout.under(path).empty()) {
    origin.fail("missing_path", fmt::format("commit {:.12} has no '{}'", checkout.revision(), path));
  }
}

const Checkout::File& requireFile(const Checkout& checkout, const std::string& path, const Origin& origin) {
  requirePath(checkout, path, origin);
  if (checkout.find(path) == nullptr) origin.fail("missing_path", fmt::format("'{}' is a folder, not a file", path));
  return *checkout.find(path);
}

void checkSource(const Source& source, Checkout& checkout, Lock& lock) {
  if (checkout.revision() != source.revision) {
    source.originOf("revision")
        .fail("revision_mismatch", fmt::format("'{}' is at {}", source.folder.string(), checkout.revision()),
              fmt::format("check out {} there; {}", source.revision, kRelock));
  }
  const Origin& atChecksum = source.originOf("checksum");
  const std::string checksum = sha256Of(checkout.read(requireFile(checkout, source.checksumFile, atChecksum)));
  // Geyi takes it of the file on disk, whose line ends git may have changed.
  if (checksum != source.checksum && sha256Of(readFile(checkout.root() / source.checksumFile)) != source.checksum) {
    atChecksum.fail("checksum_mismatch", fmt::format("'{}' has the SHA-256 {}", source.checksumFile, checksum),
                    kRelock);
  }
  const Origin& atLicense = source.originOf("license");
  if (!isAllowed(source.license, lock.allowedLicenses)) {
    atLicense.fail("license_not_allowed", fmt::format("`{}` is not among the allowed licences", source.license),
                   "add it to `allowed_licenses` if its terms suit you, or remove the source");
  }
  const Strings found =
      licensesIn(checkout.read(requireFile(checkout, source.licenseFile, source.originOf("license_file"))));
  if (found.empty() && !isKnownLicense(source.license)) {
    return warn(lock,
                atLicense.diagnostic("license_unconfirmed",
                                     fmt::format("the text of '{}' is not one that rewarp knows", source.licenseFile)));
  }
  if (found.empty() || !isVersionOf(source.license, found[0])) {
    atLicense.fail("license_mismatch",
                   fmt::format("'{}' is {}, and the lock says {}", source.licenseFile,
                               found.empty() ? "another text" : found[0], source.license),
                   kRelock);
  }
}

void addAlias(Operator& op, const std::string& alias) {
  if (alias != op.name && std::ranges::count(op.aliases, alias) == 0) op.aliases.push_back(alias);
}

void addFolder(Operator& op, const OperatorFolder& folder) {
  if (std::ranges::count(op.paths, folder.path) == 0) op.paths.push_back(folder.path);
  op.interfaces = folder.interfaces;
  op.definitions = folder.definitions;
  op.unreadable = folder.unreadable;
  if (folder.path != ".") addAlias(op, fs::path(folder.path).filename());
  for (const Definition& definition : folder.definitions) addAlias(op, definition.name);
}

/// Gives it its hash and its licences, and returns one that is not allowed.
std::optional<Exclusion> addContents(Operator& op, Checkout& checkout, const Source& source, const Lock& lock) {
  const Contents contents = contentsOf(checkout, op.paths);
  op.hash = contents.hash;
  for (const auto& [license, file] : contents.licenses) {
    if (isVersionOf(source.license, license) || file == source.licenseFile) continue;
    if (!isAllowed(license, lock.allowedLicenses)) return Exclusion{source.id, op.paths.front(), file, license};
    op.licenses.push_back(license);
  }
  return std::nullopt;
}

void addSource(Index& index, const Source& source) {
  Checkout checkout(source.folder, source.originOf("path"));
  checkSource(source, checkout, index.lock);
  const std::vector<OperatorFolder> folders = findOperators(checkout);
  std::set<const OperatorFolder*> hot;
  for (size_t i = 0; i < index.lock.hotset.size(); ++i) {
    const HotEntry& entry = index.lock.hotset[i];
    if (entry.source != source.id) continue;
    const Origin& origin = entry.node.find("paths")->origin;
    for (const std::string& path : entry.paths) requirePath(checkout, path, origin);
    Operator op{.name = entry.op, .aliases = entry.aliases, .source = source.id, .paths = entry.paths, .hot = i};
    // The first path that lies in an operator's folder says which definition is meant. Of nested folders, the innermost
    // comes last.
    for (const std::string& path : entry.paths) {
      const auto folder = std::find_if(folders.rbegin(), folders.rend(), [&](const OperatorFolder& other) {
        return (path + '/').starts_with(other.path + '/');
      });
      if (folder == folders.rend()) continue;
      addFolder(op, *folder);
      hot.insert(&*folder);
      break;
    }
    if (const std::optional<Exclusion> refused = addContents(op, checkout, source, index.lock)) {
      origin.fail("license_not_allowed", fmt::format("'{}' is under {}", refused->file, refused->license),
                  fmt::format("add that to `allowed_licenses` if its terms suit you, or remove `{}` from the hotset",
                              entry.op));
    }
    index.operators.push_back(std::move(op));
  }
  for (const OperatorFolder& folder : folders) {
    std::set<std::string> files;
    for (const Definition& definition : folder.definitions) files.insert(definition.file);
    index.filesRead += files.size();
    index.filesUnreadable += folder.unreadable.size();
    if (hot.contains(&folder)) continue;
    Operator op{.name = (folder.path == "." ? checkout.root() : fs::path(folder.path)).filename(), .source = source.id};
    addFolder(op, folder);
    if (const std::optional<Exclusion> refused = addContents(op, checkout, source, index.lock)) {
      index.excluded.push_back(*refused);
    } else {
      index.operators.push_back(std::move(op));
    }
  }
  checkout.requireClean();
}

bool isSideline(const fs::path& path) {
  return std::ranges::any_of(
      path, [](const fs::path& part) { return part == "experimental" || part == "examples" || part == "scripts"; });
}

}  // namespace

const Source& Index::sourceOf(const Operator& op) const {
  return *std::ranges::find(lock.sources, op.source, &Source::id);
}

Index buildIndex(Lock lock) {
  Index index{std::move(lock)};
  std::vector<Diagnostic> errors;
  for (const Source& source : index.lock.sources) {
    try {
      addSource(index, source);
    } catch (const Error& error) {
      if (error.failure() != Failure::BadInput) throw;
      errors.push_back(error.diagnostics().front());
    }
  }
  if (!errors.empty()) throw Error(Failure::BadInput, errors);
  std::ranges::sort(index.operators, {}, [&](const Operator& op) {
    constexpr int64_t kLast = std::numeric_limits<int64_t>::max();
    return std::tuple(op.hot ? index.entryOf(op)->rank.value_or(kLast) : kLast, op.hot.value_or(kLast),
                      isSideline(op.paths.front()), op.source, op.paths.front());
  });
  if (!index.excluded.empty()) {
    const Exclusion& first = index.excluded.front();
    warn(index.lock,
         {.code = "operators_excluded",
          .message = fmt::format("{} of the operators are left out for the licence of a file, such as '{}' ({})",
                                 index.excluded.size(), first.file, first.license),
          .suggestedFix = "add that to `allowed_licenses` if its terms suit you"});
  }
  return index;
}

void requireCurrent(const Index& index, const std::vector<const Operator*>& used) {
  const auto fail = [](const std::string& reason, const char* fix) {
    Origin{}.fail("stale_index", "the index is stale: " + reason, fix);
  };
  for (const Source& source : index.lock.sources) {
    try {
      Checkout checkout(source.folder, {});
      if (checkout.revision() != source.revision) {
        fail(fmt::format("'{}' is at {:.12}, and was indexed at {:.12}", source.folder.string(), checkout.revision(),
                         source.revision),
             "check that commit out again; or run `rewarp library lock --force`, then `rewarp library index`");
      }
      for (const Operator* op : used) {
        if (op->source == source.id && contentsOf(checkout, op->paths).hash != op->hash) {
          fail(fmt::format("the files of `{}` are not those that were indexed", op->name),
               "run `rewarp library index`");
        }
      }
    } catch (const Error& error) {
      if (error.failure() != Failure::BadInput || error.diagnostics().front().code == "stale_index") throw;
      fail(error.what(),
           "restore the checkout; or commit, then run `rewarp library lock --force` and `rewarp library index`");
    }
  }
}

std::vector<Found> search(const Index& index, std::string_view name) {
  const std::string wanted = normalizeName(name);
  std::vector<Found> found;
  const auto add = [&](const Operator& op, const char* matchType, const Strings& names) {
    const auto match = std::ranges::find(names, wanted, normalizeName);
    if (match != names.end() && std::ranges::count(found, &op, &Found::op) == 0)
      found.push_back({&op, matchType, *match});
  };
  for (const Operator& op : index.operators) {
    if (op.hot) add(op, "exact", {op.name});
  }
  for (const Operator& op : index.operators) {
    if (op.hot) add(op, "alias", op.aliases);
  }
  for (const Operator& op : index.operators) add(op, "exact", {op.name});
  for (const Operator& op : index.operators) add(op, "alias", op.aliases);
  for (const Operator& op : index.operators) add(op, "interface", op.interfaces);
  return found;
}

}  // namespace rewarp::port::operators
