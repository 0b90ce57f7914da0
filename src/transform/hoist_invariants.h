#pragma once

#include "ir/kernel.h"

namespace rewarp::transform {

/// Moves pure ops out of the loops and `threads` constructs in which their operands do not change.
void hoistInvariants(ir::Kernel& kernel);

}  // namespace rewarp::transform
