#pragma once

#include <optional>

#include "ir/kernel.h"
#include "support/dim3.h"

namespace rewarp::transform {

/// Runs every pass. A kernel without faults computes the same bits afterwards; a fault may disappear.
/// With `block`, the result is valid only for launches with that block size.
void optimize(ir::Kernel& kernel, std::optional<Dim3> block = std::nullopt);

/// Turns `block_dim`, and `thread_id` on an axis of extent 1, into constants.
void specializeBlock(ir::Kernel& kernel, Dim3 block);

}  // namespace rewarp::transform
