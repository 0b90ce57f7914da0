#pragma once

#include "ir/kernel.h"
#include "support/dim3.h"

namespace rewarp::portable {

/// Leaves plain barriers, which every thread of the block reaches together, as the only ops at which threads meet.
/// Afterwards no thread gets to an `unreachable`. The kernel is for blocks of `block`; the result is the block to
/// launch, which is one row if the threads need their lanes or `block` exceeds `maxBlock`.
Dim3 converge(ir::Kernel& kernel, Dim3 block, Dim3 maxBlock);

}  // namespace rewarp::portable
