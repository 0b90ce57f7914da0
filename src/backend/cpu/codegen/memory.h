#pragma once

#include "backend/cpu/codegen/lanes.h"

namespace rewarp::cpu {

/// A load or a store, in the cheapest form that its address's shape allows. Memory that is not the block's own is never
/// written on behalf of an inactive lane, and read only where that cannot fault.
void emitAccess(Lanes& lanes, const ir::Op& op, const Mask& mask);

/// Does nothing unless the lanes share cache lines.
void emitPrefetch(Lanes& lanes, ir::Value address);

}  // namespace rewarp::cpu
