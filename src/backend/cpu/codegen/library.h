#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace rewarp::cpu {

struct LibraryOptions {
  std::string name;      ///< What follows `__tvm_ffi_`. It and `function` are C identifiers.
  std::string function;  ///< The plain C function.
  /// A letter for each of its parameters: b, h, i or q for an integer of 1 to 8 bytes, f, d, or P for a pointer.
  std::string parameters;
  std::string processor;
  std::string description;
  std::filesystem::path host;
  /// Object files from `generate`, each with its index here as the suffix.
  std::vector<std::filesystem::path> variants;
};

/// Returns the contents of a shared library that joins a kernel's variants to the host which checks and runs its calls.
std::string generateLibrary(const LibraryOptions& options);

}  // namespace rewarp::cpu
