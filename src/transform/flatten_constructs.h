#pragma once

#include "ir/kernel.h"

namespace rewarp::transform {

/// One round of simplifyControlFlow: takes out of each construct the ops and values that need not be in it, and removes
/// the constructs that are left with no purpose. Returns whether anything changed.
bool flattenConstructs(ir::Kernel& kernel);

}  // namespace rewarp::transform
