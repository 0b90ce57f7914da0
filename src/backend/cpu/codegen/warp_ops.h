#pragma once

#include "backend/cpu/codegen/lanes.h"

namespace rewarp::cpu {

/// For a gang that is one warp. Its lanes run in lock step, so the members that are active have all arrived.
void emitWarpOp(Lanes& lanes, const ir::Op& op, const Mask& mask);

}  // namespace rewarp::cpu
