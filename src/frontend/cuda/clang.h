#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/cuda/clang_command.h"
#include "frontend/cuda/compile.h"
#include "support/diagnostic.h"

namespace rewarp::frontend {

struct TranslationUnit {
  std::vector<Diagnostic> errors;            ///< If there are any, the rest is incomplete.
  std::string output;                        ///< Bitcode, an object, or preprocessed text.
  std::string warnings;                      ///< As Clang prints them.
  std::vector<std::filesystem::path> files;  ///< The source, then all that it includes.
};

/// Compiles the device side of `source` to LLVM IR that no pass has touched, as if the file ended with `epilogue`.
TranslationUnit runClang(const std::string& source, const CudaOptions& options, std::string_view epilogue = {});

/// The same for the host's side, with launch stubs that register an empty fat binary.
TranslationUnit runHostClang(const std::string& source, const CudaOptions& options);

/// Compiles a C++ file to an object.
TranslationUnit runCxxClang(const std::string& source, const CudaOptions& options);

TranslationUnit preprocess(Side side, const std::string& source, const CudaOptions& options);

/// Clang's dump of the device side's declarations, also if they have errors.
std::string dumpSyntaxTree(const std::string& source, const CudaOptions& options);

}  // namespace rewarp::frontend
