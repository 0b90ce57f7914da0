#pragma once

#include "ir/kernel.h"
#include "support/dim3.h"

namespace rewarp::portable {

struct Converged {
  Dim3 block;  ///< The one to launch: a single row, if the threads need their lanes or the shape exceeds the limits.
  bool runsInRounds = false;
};

/// Leaves plain barriers, which every thread of the block reaches together, as the only ops at which threads meet.
/// Afterwards no thread gets to an `unreachable`. The kernel is for blocks of `block`.
Converged converge(ir::Kernel& kernel, Dim3 block, Dim3 maxBlock);

/// The first part of that, for a target with warps of its own. It leaves what `keepInStep` takes.
Converged arrangeMeetings(ir::Kernel& kernel, Dim3 block, Dim3 maxBlock);

}  // namespace rewarp::portable
