#pragma once

#include "ir/kernel.h"

namespace rewarp::cpu {

/// A block that stops at barriers reads memory in bursts, which the processor's own prefetcher follows poorly. This
/// asks for each global load's data early: that of the next iteration of a loop around barriers, or else of a later
/// block along x.
void prefetchAhead(ir::Kernel& kernel, uint32_t threads);

}  // namespace rewarp::cpu
