#pragma once

#include "ir/kernel.h"

namespace rewarp::cpu {

/// Makes one block do the work of `count` neighbours along x, each of `width` threads: the kernel is then for blocks
/// that are `count` times as wide, in a grid that is as many times narrower. It must have no barrier or shared memory.
void mergeBlocks(ir::Kernel& kernel, uint32_t width, uint32_t count);

}  // namespace rewarp::cpu
