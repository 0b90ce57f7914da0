#pragma once

#include "backend/cpu/lower/machine.h"
#include "ir/kernel.h"

namespace rewarp::cpu {

/// Where a flat index is taken apart as `i / width` and `i % width`, runs what follows once for each row that a warp
/// touches. The row is then one scalar and the column is linear, so accesses are whole vectors again. The original
/// code stays, for narrow rows. Code with a barrier gets a copy for blocks that lie within one row instead.
void splitRows(ir::Kernel& kernel, uint32_t threads, const Machine& machine);

}  // namespace rewarp::cpu
