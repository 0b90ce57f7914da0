#pragma once

#include <optional>

#include "ir/kernel.h"
#include "support/dim3.h"

namespace rewarp::transform {

/// Fully unrolls the innermost of the loops that are small enough and have a constant bound on their trip count.
/// Returns whether there were any: the loops around them can be judged once the copies are simplified.
bool unrollLoops(ir::Kernel& kernel, std::optional<Dim3> block = std::nullopt);

}  // namespace rewarp::transform
