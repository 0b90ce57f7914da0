#pragma once

#include "ir/kernel.h"
#include "support/dim3.h"

namespace rewarp::portable {

/// Leaves plain barriers, which every thread of the block reaches together, as the only ops at which threads meet.
/// Afterwards no thread gets to an `unreachable`. The kernel is for blocks of `block`. Returns the block to launch: a
/// single row, if the threads need their lanes or the shape exceeds the limits.
Dim3 converge(ir::Kernel& kernel, Dim3 block, Dim3 maxBlock);

struct Meetings {
  Dim3 block;
  bool runsInRounds = false;
};

/// The first part of that, for a target with warps of its own. It leaves what `keepInStep` takes.
Meetings arrangeMeetings(ir::Kernel& kernel, Dim3 block, Dim3 maxBlock);

}  // namespace rewarp::portable
