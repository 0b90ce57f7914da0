#pragma once

#include <optional>

#include "ir/kernel.h"

namespace rewarp::transform {

/// An op that would mean something else if a thread went on to another block where it now ends: one that waits for
/// other blocks, or for threads of its own that may not get there. It over-approximates.
std::optional<ir::OpId> findObstacleToPersistence(const ir::Kernel& kernel);

/// Lets a row of any number of blocks do the work of a grid, whose extents become three more i32 parameters.
/// The kernel must have no obstacle.
void makePersistent(ir::Kernel& kernel);

}  // namespace rewarp::transform
