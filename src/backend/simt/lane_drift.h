#pragma once

#include <cstdint>

#include "ir/kernel.h"

namespace rewarp::simt {

/// Whether lanes at a warp op may have to wait for members of its mask that lock step holds elsewhere: for the other
/// arm of a branch, for a later iteration, or past the end of a construct. That is so if the members may have parted,
/// and those that are away can reach an op that matches. It over-approximates. The block is one-dimensional.
bool lanesMeetOutOfStep(const ir::Kernel& kernel, uint32_t threads);

}  // namespace rewarp::simt
