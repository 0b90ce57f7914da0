#pragma once

#include "backend/device/log.h"
#include "backend/ptx/select/selection.h"

namespace rewarp::nvptx {

struct LowerOptions {
  const Architecture* architecture = nullptr;
  std::optional<Dim3> block;
  bool optimize = true;
  /// No pointer parameter reaches the memory of another, or of a global.
  bool isDisjoint = false;
  /// The code is for rewarp's own runtime, which passes a log and each global as further parameters. Otherwise it has
  /// the kernel's parameters alone, declares the globals, and prints and traps as CUDA does.
  bool isHosted = false;
};

/// A kernel with only ops that code generation takes.
struct Lowered {
  ir::Program program;
  device::Log log;                ///< If it has sites, its address follows the kernel's own parameters.
  std::vector<uint32_t> globals;  ///< Those whose addresses come next.
  bool isCooperative = false;     ///< All blocks must be resident at once.
};

/// `program` has one kernel. Throws an Unsupported Error for what the architecture cannot do.
Lowered lower(const ir::Program& program, const LowerOptions& options);

/// How far a maths function may be from the interpreter's result, going by PTX's bounds for its approximations.
uint32_t ulpsOf(ir::Opcode opcode);

}  // namespace rewarp::nvptx
