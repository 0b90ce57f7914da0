#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ir/program.h"

/// The client of rewarp-compile, the only executable that holds LLVM.
namespace rewarp::runtime {

struct SourceOptions {
  /// The kernel to import, which may instantiate a template. Empty for all kernels. Program text ignores these options.
  std::string entry;
  std::vector<std::filesystem::path> includeDirs;
  std::vector<std::string> defines;  ///< Each is NAME or NAME=VALUE.
  std::vector<std::filesystem::path> extraSources;
};

struct LoadedProgram {
  std::shared_ptr<const ir::Program> program;  ///< Not optimised.
  /// Kernel templates that the source never instantiates. Listed only when there is no `entry`.
  std::vector<std::string> templates;
  /// Every file that was read: the source, and headers of all kinds.
  std::vector<std::string> dependencies;
  std::string hash;  ///< Of the Program's text.
  bool cacheHit = false;
  /// It has all its kernels, whatever the entry: it was read as a Program, and not compiled.
  bool ignoresEntry = false;
};

/// Reads a Program, binary or as text (.rir or .ir), or compiles CUDA. The result is cached until the options, the
/// compiler or any file that was read changes; a warm load starts no process. Throws the compiler's own Error, or an
/// Internal one if it crashes.
LoadedProgram loadProgram(const std::filesystem::path& source, const SourceOptions& options = {});

struct CompilerDescription {
  std::string llvmVersion;
  std::optional<std::string> clang;  ///< None for a tool that is missing.
  std::optional<std::string> clangVersion;
  std::optional<std::string> linker;
  std::string processor;  ///< LLVM's name for this machine's.
  uint32_t vectorBits = 0;
};

CompilerDescription describeCompiler();

/// Runs rewarp-compile and returns its standard output. Throws as loadProgram does.
std::string runCompiler(std::vector<std::string> arguments);

/// Changes whenever the compiler does, for the keys of what it makes.
std::string compilerIdentity();

}  // namespace rewarp::runtime
