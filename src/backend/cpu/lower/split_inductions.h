#pragma once

#include "ir/kernel.h"

namespace rewarp::cpu {

/// Rewrites a loop parameter that starts at a varying value and advances by uniform steps as its start plus a uniform
/// counter. Lanes' addresses then stay visibly consecutive, and nothing need be kept for each thread across a barrier.
void splitInductions(ir::Kernel& kernel);

}  // namespace rewarp::cpu
