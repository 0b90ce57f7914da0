#pragma once

#include <filesystem>
#include <string_view>

/// Where rewarp's own files and tools are. The build tree and an installed prefix have the same layout.
namespace rewarp::installation {

std::string_view version();

/// The nearest folder with a share/rewarp in it, above the executable or shared library that holds this code.
const std::filesystem::path& prefix();

/// libexec/rewarp/rewarp-compile
std::filesystem::path compiler();

/// share/rewarp/cuda/include
std::filesystem::path cudaHeaders();

/// $REWARP_CLANG, else the Clang found when rewarp was configured, else clang-22 on the PATH. It may not exist.
std::filesystem::path clang();

/// $REWARP_LLD, else the ld.lld found then, else ld.lld-22 on the PATH, else the one beside Clang. It may not exist.
std::filesystem::path linker();

}  // namespace rewarp::installation
