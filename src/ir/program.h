#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ir/kernel.h"
#include "support/diagnostic.h"

namespace rewarp::ir {

/// Memory that outlives a launch.
struct Global {
  enum class Space : uint8_t {
    Device,    ///< `__device__`: kernels and the host write it.
    Constant,  ///< `__constant__`: only the host does.
    Literal,   ///< Strings and constant tables: nobody does.
  };

  /// The pointer at `offset` starts as the address of another global, plus the initialiser's bytes there.
  struct Relocation {
    uint64_t offset = 0;
    uint32_t global = 0;
  };

  std::string name;
  Space space = Space::Device;
  uint64_t size = 0;
  uint32_t alignment = 1;
  std::vector<uint8_t> initializer;  ///< Bytes past its end are zero.
  std::vector<Relocation> relocations;
  Layout layout;
  std::string symbol;  ///< The linker's name for it, by which host code finds it. Empty for a literal.
};

/// Kernels, and the memory that they share. Every function that they call is inlined.
struct Program {
  std::vector<std::string> files;
  std::vector<Global> globals;
  std::vector<Kernel> kernels;

  SourceLocation resolve(Location location) const {
    if (location.line == 0) return {};
    return {files[location.file], location.line, location.column};
  }
};

}  // namespace rewarp::ir
