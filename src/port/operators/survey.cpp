#include "port/operators/survey.h"

#include <algorithm>
#include <sstream>

#include "port/operators/digest.h"
#include "port/operators/license.h"
#include "port/operators/lock.h"

namespace rewarp::port::operators {
namespace {

namespace fs = std::filesystem;

bool isDefinition(Checkout& checkout, const Checkout::File& file) {
  const std::string path = "/" + file.path;
  if (!path.ends_with(".cpp") || path.find("/tests/") != std::string::npos) return false;
  if (path.ends_with("_def.cpp")) return true;
  // A project from CANN's generator has its definition in the file of its tiling.
  return fs::path(path).parent_path().filename() == "op_host" &&
         checkout.read(file).find("OP_ADD(") != std::string::npos;
}

std::string folderOf(const fs::path& file) {
  fs::path folder;
  for (const fs::path& part : file.parent_path()) {
    if (part == "op_host" || part == "op_kernel_aicpu") break;
    folder /= part;
  }
  return folder.empty() ? "." : folder;
}

/// A page may document several, as aclnnAdd&aclnnInplaceAdd.md does.
Strings interfacesOf(const Checkout& checkout, const fs::path& folder) {
  Strings names;
  for (const Checkout::File& page : checkout.under((folder / "docs").lexically_normal())) {
    std::istringstream stem(fs::path(page.path).stem().string());
    for (std::string name; page.path.ends_with(".md") && getline(stem, name, '&');) {
      if (name.starts_with("aclnn") && std::ranges::count(names, name) == 0) names.push_back(name);
    }
  }
  return names;
}

}  // namespace

Contents contentsOf(Checkout& checkout, const Strings& paths) {
  std::set<const Checkout::File*> files;
  for (const std::string& path : paths) {
    for (const Checkout::File& file : checkout.under(path)) files.insert(&file);
  }
  Contents contents;
  std::string listing;
  for (const Checkout::File* file : files) {
    const std::string bytes = checkout.read(*file);
    listing += sha256Of(bytes) + "  " + file->path + "\n";
    for (const std::string& license : licensesIn(bytes)) contents.licenses.emplace(license, file->path);
  }
  contents.hash = sha256Of(listing);
  return contents;
}

std::vector<OperatorFolder> findOperators(Checkout& checkout) {
  const FileReader read = [&](const std::string& path) -> std::optional<std::string> {
    const Checkout::File* file = checkout.find(path);
    if (file == nullptr) return std::nullopt;
    if (file->isLink) throw Unreadable(path + " is a symbolic link, which is never followed");
    return checkout.read(*file);
  };
  std::map<std::string, OperatorFolder> folders;
  for (const Checkout::File& file : checkout.files()) {
    if (!isDefinition(checkout, file)) continue;
    OperatorFolder& folder = folders[folderOf(file.path)];
    try {
      std::ranges::move(readDefinitions(file.path, read), std::back_inserter(folder.definitions));
    } catch (const Unreadable& reason) {
      folder.unreadable[file.path] = reason.what();
    }
  }
  std::vector<OperatorFolder> all;
  for (auto& [path, folder] : folders) {
    folder.path = path;
    folder.interfaces = interfacesOf(checkout, path);
    all.push_back(std::move(folder));
  }
  return all;
}

const Definition* findCoreDefinition(const std::vector<Definition>& definitions, std::string_view name) {
  const Definition* found = nullptr;
  for (const Definition& definition : definitions) {
    if (!definition.isForAiCpu && (found == nullptr || normalizeName(definition.name) == normalizeName(name)))
      found = &definition;
  }
  return found;
}

}  // namespace rewarp::port::operators
