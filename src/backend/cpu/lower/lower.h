#pragma once

#include "backend/cpu/lower/machine.h"
#include "ir/kernel.h"
#include "support/dim3.h"

namespace rewarp::cpu {

struct LowerOptions {
  Dim3 block;
  bool smallGrid = true;
  bool disjointParameters = false;
  bool optimize = true;
  Machine machine;
  uint32_t mergedBlocks = 1;
};

/// Turns a kernel into the program of one block of that size: scalar code around `threads` ops.
void lower(ir::Kernel& kernel, const LowerOptions& options);

}  // namespace rewarp::cpu
