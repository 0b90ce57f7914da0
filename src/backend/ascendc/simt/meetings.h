#pragma once

#include "ir/kernel.h"
#include "support/dim3.h"

namespace rewarp::ascendc::simt {

/// Leaves barriers that every thread of the block reaches, and warp ops that need no mask to find their lanes: no
/// `barrier_count` or `match_any`, and only shuffles of 32 or 64 bits whose operands are within the 950's ranges.
/// No loop may wait for another thread. Returns the block to launch, which is one row if the threads need their lanes.
Dim3 lowerMeetings(ir::Kernel& kernel, Dim3 block);

}  // namespace rewarp::ascendc::simt
