#pragma once

#include "ir/kernel.h"

namespace rewarp::cpu {

/// Moves a loop such as `for (i = first + threadIdx.x; i < n; i += stride)` outside the loop over threads, so that the
/// block sweeps memory in order. The iterations that every thread is sure to run become a uniform loop with a barrier
/// in it, which needs no masks; the original loop stays for the rest. It expects split inductions.
void interchangeStridedLoops(ir::Kernel& kernel, uint32_t threads);

}  // namespace rewarp::cpu
