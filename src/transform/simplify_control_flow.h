#pragma once

#include "ir/kernel.h"

namespace rewarp::transform {

/// Brings control flow to the canonical form that docs/optimizer.md describes. No op but a pure one or a jump is
/// copied, or enters or leaves a loop, so the same lanes meet at each warp op. Returns whether anything changed.
bool simplifyControlFlow(ir::Kernel& kernel);

}  // namespace rewarp::transform
