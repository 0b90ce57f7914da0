#pragma once

#include <optional>

#include "ir/kernel.h"
#include "support/dim3.h"

namespace rewarp::nvptx {

/// PTX's `activemask` gives whichever lanes happen to run together, and the IR's those that have taken the same path.
/// This follows the paths with votes. Votes wait, so where a lane may wait for another that is ahead of it, the kernel
/// keeps PTX's instruction.
void trackActiveLanes(ir::Kernel& kernel, std::optional<Dim3> block);

}  // namespace rewarp::nvptx
