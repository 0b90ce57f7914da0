#pragma once

#include "ir/kernel.h"

namespace rewarp::portable {

/// Does warp ops and `barrier_count` through shared memory and barriers, so that a warp has 32 lanes on any hardware.
/// Every thread must reach them together. For any but `sync_warp` and `barrier_count`, the block is one row.
void emulateWarps(ir::Kernel& kernel, uint32_t threads);

}  // namespace rewarp::portable
