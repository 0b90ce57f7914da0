#pragma once

#include <cstdint>

#include "ir/kernel.h"

/// C's maths functions as plain IR, for devices that have no accurate ones. docs/maths.md describes them.
namespace rewarp::maths {

struct Target {
  /// Whether the `fma` op is one fast, truly fused instruction. If not, the expansions contain no `fma`.
  bool hasFma = false;
};

/// Replaces every op that has the Maths trait. The new ops take its location, and those of an f32 function have no
/// 64-bit value.
void expandMaths(ir::Kernel& kernel, Target target);

/// Replaces each `fma` of `type`, f32 or f64, with ops that give the interpreter's bits, for drivers that do not fuse.
/// That of f32 computes in f64, and that of f64 in i64.
void emulateFma(ir::Kernel& kernel, ir::Type type);

/// How far an expansion may be from the interpreter's result, for either type and target; 0 for any other op.
/// docs/maths.md has the exceptions: `lgamma` next to its negative zeros, and two errors of glibc's.
uint32_t ulpsOf(ir::Opcode opcode);

}  // namespace rewarp::maths
