#pragma once

#include "analysis/provenance.h"
#include "ir/kernel.h"

namespace rewarp::cpu {

/// Whether lanes could tell if they did not run these ops together: through a warp op, or by reading what a neighbour
/// wrote with no barrier between, as old warp-synchronous code does. It over-approximates.
bool needsLockStep(const ir::Kernel& kernel, const ir::Region& region, const analysis::Provenance& provenance);

}  // namespace rewarp::cpu
