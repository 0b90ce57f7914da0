#pragma once

#include "ir/kernel.h"

namespace rewarp::transform {

/// Moves a plain load out of a loop when it comes before every branch, so that it is never speculative, and neither its
/// address nor what is there changes. Such is the bound in `for (j = start[i]; j < start[i + 1]; ++j)`.
/// Returns whether any moved.
bool hoistLoads(ir::Kernel& kernel);

}  // namespace rewarp::transform
