#include "frontend/cuda/overlay.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/VirtualFileSystem.h>

#include "support/files.h"

namespace rewarp::frontend {
namespace {

namespace fs = std::filesystem;

/// Clang takes the working directory from $PWD, as this does, and that may go through a link.
std::string absolutePath(const std::string& file) {
  llvm::SmallString<128> absolute(file);
  if (const std::error_code error = llvm::sys::fs::make_absolute(absolute)) throw std::system_error(error);
  return fs::path(absolute.c_str()).lexically_normal().string();
}

}  // namespace

std::string Overlay::read(const std::string& file) const {
  if (const auto found = contents_.find(absolutePath(file)); found != contents_.end()) return found->second;
  return llvm::sys::fs::is_regular_file(file) ? readFile(file) : "";
}

void Overlay::replace(const std::string& file, std::string contents) {
  contents_[absolutePath(file)] = std::move(contents);
}

Arguments Overlay::addTo(Arguments command, const fs::path& directory) const {
  if (contents_.empty()) return command;
  llvm::vfs::YAMLVFSWriter writer;
  writer.setUseExternalNames(false);
  for (const auto& [index, file] : llvm::enumerate(contents_)) {
    const fs::path copy = directory / std::to_string(index);
    writeFile(copy, file.second);
    writer.addFileMapping(file.first, copy.string());
  }
  std::string text;
  llvm::raw_string_ostream stream(text);
  writer.write(stream);
  writeFile(directory / "overlay.yaml", text);
  command.insert(command.end(), {"-ivfsoverlay", (directory / "overlay.yaml").string()});
  return command;
}

}  // namespace rewarp::frontend
