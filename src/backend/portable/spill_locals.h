#pragma once

#include <map>

#include "backend/portable/shader.h"

/// Drivers crash, or compile for minutes, on a private array as large as the stack of a recursion. Such arrays go to a
/// scratch buffer, of which each thread of a dispatch has a slice.
namespace rewarp::portable {

struct Spills {
  std::map<uint32_t, uint64_t> offsets;  ///< Of each variable that moves, in the slice.
  uint64_t sliceBytes = 0;
};

/// Picks the largest local variables, until the rest fit in `mostBytes` for each of the `threads` that they serve, and
/// on a stack.
Spills planSpills(const ir::Kernel& kernel, uint64_t mostBytes, uint64_t threads);

/// It comes after `bindInputs`, from when `block_id` is the position in the dispatch.
void spillLocals(Shader& shader, const Spills& spills);

}  // namespace rewarp::portable
