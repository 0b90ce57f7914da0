#pragma once

#include "backend/cpu/lower/machine.h"
#include "ir/kernel.h"

namespace rewarp::cpu {

/// Replaces the commonest maths functions by branch-free arithmetic, since a call would spill every vector register.
/// The error bounds are in docs/cpu.md.
void expandMaths(ir::Kernel& kernel, const Machine& machine);

}  // namespace rewarp::cpu
