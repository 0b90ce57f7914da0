#pragma once

#include "ir/kernel.h"

namespace rewarp::portable {

/// Rewrites the division and the minima of i64s, and their conversions to and from f32, with simpler ops.
void reduceWideOps(ir::Kernel& kernel);

}  // namespace rewarp::portable
