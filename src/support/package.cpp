#include "support/package.h"

#include "support/installation.h"

namespace rewarp::installation {

namespace fs = std::filesystem;

std::optional<fs::path> findPackageFolder(std::string_view own, std::string_view inPackage) {
  std::error_code ignored;
  if (fs::path folder = prefix() / "share/rewarp" / own; fs::is_directory(folder, ignored)) return folder;
  for (const fs::path& python : fs::directory_iterator(prefix() / "lib", ignored)) {
    if (!python.filename().native().starts_with("python")) continue;
    for (const char* packages : {"site-packages", "dist-packages"}) {
      if (fs::path found = python / packages / inPackage; fs::is_directory(found, ignored)) return found;
    }
  }
  return std::nullopt;
}

}  // namespace rewarp::installation
