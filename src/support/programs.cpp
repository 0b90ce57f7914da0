#include "support/programs.h"

#include <unistd.h>

#include <sstream>

#include "support/environment.h"

namespace rewarp {

namespace fs = std::filesystem;

bool canRun(const fs::path& program) {
  std::error_code ignored;
  return fs::is_regular_file(program, ignored) && access(program.c_str(), X_OK) == 0;
}

std::optional<fs::path> findOnPath(const fs::path& name) {
  std::istringstream folders(environmentVariable("PATH").value_or(""));
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (canRun(folder / name)) return fs::absolute(folder / name);
  }
  return std::nullopt;
}

}  // namespace rewarp
