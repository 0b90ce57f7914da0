#pragma once

#include "ir/kernel.h"

namespace rewarp::analysis {

/// Whether a `break` or `continue` in the op has its target outside it. It is exact, taking every op as reachable.
bool jumpsOut(const ir::Kernel& kernel, ir::OpId id);

/// Whether a thread can leave the op other than by its end: by such a jump, or by exiting.
bool escapes(const ir::Kernel& kernel, ir::OpId id);

}  // namespace rewarp::analysis
