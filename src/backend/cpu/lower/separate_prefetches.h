#pragma once

#include "backend/cpu/lower/machine.h"
#include "ir/kernel.h"

namespace rewarp::cpu {

/// Moves the prefetches of a thread loop that will be scalar code into a loop of their own, ahead of it. That one runs
/// whole gangs, and so asks once for each cache line, where scalar code would ask for each element or not at all.
void separatePrefetches(ir::Kernel& kernel, uint32_t threads, const Machine& machine);

}  // namespace rewarp::cpu
