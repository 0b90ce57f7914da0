#pragma once

#include <unordered_set>

#include "ir/kernel.h"

namespace rewarp::simt {

/// Whether every thread that has not exited reaches each barrier, or none does. It under-approximates.
bool barriersAreConvergent(const ir::Kernel& kernel);

/// The general form, for kernels whose threads cannot simply advance together from barrier to barrier.
/// The block runs rounds. In each, every ready thread finds its way back down to where it was suspended, skipping the
/// code before, and runs until its next barrier, the next iteration of one of `waitingLoops`, or with
/// `suspendAtWarpOps`, its next warp op. The only barriers left are those between rounds, and they are convergent.
void makeResumable(ir::Kernel& kernel, const std::unordered_set<ir::OpId>& waitingLoops, bool suspendAtWarpOps);

/// Does that only from each waiting loop to the next barrier, as for the look-back of a scan. Every barrier must be
/// convergent, and none named. Values that come out of such a stretch no longer count as uniform.
void makeWaitsResumable(ir::Kernel& kernel, const std::unordered_set<ir::OpId>& waitingLoops);

}  // namespace rewarp::simt
