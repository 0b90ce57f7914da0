#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "ir/program.h"

namespace rewarp::frontend {

struct CudaOptions {
  /// Compiled one by one, then linked.
  std::vector<std::string> sources;
  /// A kernel's name, with or without its namespaces, or a template-id to instantiate. Empty for every kernel.
  std::string entry;
  std::vector<std::string> includeDirectories;
  std::vector<std::string> defines;  ///< NAME or NAME=VALUE.
  /// Further flags for Clang on each side, each one word.
  std::vector<std::string> deviceFlags;
  std::vector<std::string> hostFlags;
  /// Headers that every source starts with, after cuda_runtime.h. They are parsed once for each set of flags.
  std::vector<std::string> precompiled;
};

struct Compilation {
  ir::Program program;
  /// Every file that was read.
  std::vector<std::filesystem::path> dependencies;
};

/// Compiles the device side of CUDA sources to an unoptimised Program. What a Program cannot express becomes a
/// Rejection on the kernels that use it; source that does not compile, or a wrong entry, throws.
Compilation compileCuda(const CudaOptions& options);

/// The qualified names of the kernel templates that the sources never instantiate.
std::vector<std::string> uninstantiatedKernels(const CudaOptions& options);

}  // namespace rewarp::frontend
