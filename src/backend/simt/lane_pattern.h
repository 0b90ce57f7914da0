#pragma once

#include <array>
#include <optional>
#include <vector>

#include "ir/kernel.h"
#include "ir/warp.h"

namespace rewarp::simt {

/// A value's bits in each thread of the block. Empty unless it follows from the linear thread index alone.
std::vector<uint64_t> tabulate(const ir::Kernel& kernel, ir::Value value, uint32_t threads);

/// The lane that `source` names in each lane of a warp, if that is the same in all warps of a block of `threads` and
/// follows from the linear thread index alone. A shuffle from such a source is a fixed permutation.
std::optional<std::array<unsigned, ir::kWarpSize>> findLanePattern(const ir::Kernel& kernel, ir::Value source,
                                                                   uint32_t threads);

}  // namespace rewarp::simt
