#pragma once

#include "ir/kernel.h"

namespace rewarp::transform {

/// Replaces a plain load with the value last loaded from or stored to its address, when nothing in between may write
/// to that object or synchronise with another thread. Returns whether anything changed.
bool forwardLoads(ir::Kernel& kernel);

}  // namespace rewarp::transform
