#pragma once

#include "backend/cpu/codegen/lanes.h"

namespace rewarp::cpu {

/// An i1 that is true only if `condition` has this truth in every lane of a full gang. It is scalar code where the
/// condition's shape allows, and may then be false even so.
llvm::Value* emitHoldsInAllLanes(Lanes& lanes, ir::Value condition, bool truth);

}  // namespace rewarp::cpu
