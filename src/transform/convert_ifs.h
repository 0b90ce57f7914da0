#pragma once

#include "ir/kernel.h"

namespace rewarp::transform {

/// Turns an `if` whose arms are a few cheap pure ops into selects. Returns whether anything changed.
bool convertIfs(ir::Kernel& kernel);

}  // namespace rewarp::transform
