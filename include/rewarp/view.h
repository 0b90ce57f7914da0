#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "rewarp/program.h"

/// A Program as plain data, for a back end or an analysis to read. docs/ir.md gives its meaning.
namespace rewarp::view {

struct Op;

/// Its last op, and no other, is a jump.
struct Region {
  std::vector<uint32_t> parameters;  ///< A loop's values in each iteration, or the kernel's parameters.
  std::vector<Op> ops;
};

/// Values are indices into Kernel::types.
struct Op {
  std::string_view name;
  std::vector<uint32_t> operands;
  std::vector<uint32_t> results;
  std::vector<Region> regions;
  /// A constant's bits, an axis, or the index of a variable or a global. For `break` and `continue`, how many
  /// constructs lie between the jump and its target.
  uint64_t immediate = 0;
  Access access;
  Location location;
};

struct Variable {
  /// The pointer at `offset` starts as the address of a global, plus the contents there.
  struct Relocation {
    uint64_t offset = 0;
    uint32_t global = 0;
  };

  std::string name;
  Space space = Space::Local;
  uint64_t size = 0;
  uint32_t alignment = 1;
  std::vector<uint8_t> contents{};  ///< A global starts as these, then zeros. rewarp sees to that.
  std::vector<Relocation> relocations{};
};

struct Kernel {
  std::vector<Type> types;
  std::vector<Variable> variables;
  Region body;
};

struct Contents {
  std::vector<Variable> globals;
  std::vector<Kernel> kernels;  ///< In the order of Program::kernels.
};

REWARP_API Contents read(const Program& program);

}  // namespace rewarp::view
