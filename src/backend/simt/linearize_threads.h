#pragma once

#include "ir/kernel.h"
#include "support/dim3.h"

namespace rewarp::simt {

/// Makes the block one-dimensional and of constant size: `thread_id 0` becomes the linear index, and the three
/// coordinates become its quotients and remainders. With `smallGrid`, the range analysis also learns that a grid's row
/// holds fewer than 2^31 threads, so that `blockIdx.x * blockDim.x + threadIdx.x` is never negative.
void linearizeThreads(ir::Kernel& kernel, Dim3 block, bool smallGrid);

}  // namespace rewarp::simt
