#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/cuda/compile.h"
#include "support/diagnostic.h"

namespace rewarp::frontend {

struct TranslationUnit {
  std::vector<Diagnostic> errors;  ///< If there are any, the rest is empty.
  std::string bitcode;
  std::vector<std::filesystem::path> files;  ///< The source, then all that it includes.
};

/// Compiles the device side of `source` to LLVM IR that no pass has touched, as if the file ended with `epilogue`.
TranslationUnit runClang(const std::string& source, const CudaOptions& options, std::string_view epilogue = {});

struct KernelTemplate {
  std::string name;  ///< With its namespaces.
  bool isInstantiated = false;
};

/// Templates leave no trace in LLVM IR, so this reads Clang's syntax tree. It costs as much as two compilations.
std::vector<KernelTemplate> findKernelTemplates(const std::string& source, const CudaOptions& options);

}  // namespace rewarp::frontend
