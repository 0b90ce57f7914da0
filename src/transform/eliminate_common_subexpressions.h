#pragma once

#include "ir/kernel.h"

namespace rewarp::transform {

/// Replaces a pure op with an equal one that is visible from it. Returns whether anything changed.
bool eliminateCommonSubexpressions(ir::Kernel& kernel);

}  // namespace rewarp::transform
