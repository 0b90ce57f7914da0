#pragma once

#include "ir/kernel.h"

namespace rewarp::simt {

/// Turns one thread's program into one block's. Code between barriers goes into `threads` ops; the control flow around
/// barriers, and whatever else is uniform, stays outside them. A value that a later thread loop needs is computed again
/// if that is cheap, and otherwise kept in a striped variable.
/// Every barrier must be convergent, `thread_id 0` the linear index, and if there is a barrier no variable local.
void formThreadLoops(ir::Kernel& kernel, uint32_t threads);

}  // namespace rewarp::simt
