#pragma once

#include "ir/kernel.h"

namespace rewarp::transform {

/// Removes the ops, results, loop parameters and variables that nothing needs, and renumbers the other variables.
/// Loops stay, since one may be waiting. Returns whether anything changed.
bool eliminateDeadCode(ir::Kernel& kernel);

}  // namespace rewarp::transform
