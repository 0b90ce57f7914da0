#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "frontend/cuda/clang_command.h"

namespace rewarp::frontend {

/// What a CUDA file starts with unasked: cuda_runtime.h, and then any headers that the caller names.
/// A C++ file starts with those headers alone.
struct Prelude {
  Arguments flags;
  std::vector<std::filesystem::path> files;  ///< Those that Clang does not list, as it does not read them again.
  std::shared_ptr<const void> lease;         ///< Keeps the precompiled header in the cache.
};

Prelude textualPrelude(Side side, const std::vector<std::string>& headers);

/// The same from a precompiled header in the cache, for a compilation with `flags`. It is made when there is none, or
/// when a file in it has changed. Throws if the headers do not compile.
Prelude precompiledPrelude(Side side, const Arguments& flags, const std::vector<std::string>& headers);

}  // namespace rewarp::frontend
