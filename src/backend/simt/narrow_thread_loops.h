#pragma once

#include "ir/kernel.h"

namespace rewarp::simt {

/// Turns `if (threadIdx.x < k)` around a whole thread loop's body into the loop's bound.
/// A tree reduction then visits k threads at each step, where a mask would visit them all.
void narrowThreadLoops(ir::Kernel& kernel);

}  // namespace rewarp::simt
