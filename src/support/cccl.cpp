#include "support/cccl.h"

#include "support/installation.h"

namespace rewarp::installation {

namespace fs = std::filesystem;

std::optional<fs::path> ccclHeaders() {
  std::error_code ignored;
  if (fs::path own = prefix() / "share/rewarp/cccl"; fs::is_directory(own, ignored)) return own;
  for (const fs::path& python : fs::directory_iterator(prefix() / "lib", ignored)) {
    if (!python.filename().native().starts_with("python")) continue;
    for (const char* packages : {"site-packages", "dist-packages"}) {
      if (fs::path found = python / packages / "nvidia/cuda_cccl/include"; fs::is_directory(found, ignored))
        return found;
    }
  }
  return std::nullopt;
}

}  // namespace rewarp::installation
