#pragma once

#include "ir/kernel.h"

namespace rewarp::transform {

/// Turns each local variable that is only loaded and stored at constant offsets into values. Returns whether any was.
bool promoteLocals(ir::Kernel& kernel);

}  // namespace rewarp::transform
