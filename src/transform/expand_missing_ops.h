#pragma once

#include <functional>

#include "ir/kernel.h"

namespace rewarp::transform {

/// Rewrites the ops that a target lacks into simpler ones with the same bits: integer minima, maxima, remainders, high
/// products and bit counts, and the ops on a float's sign. Any other stays.
void expandMissingOps(ir::Kernel& kernel, const std::function<bool(ir::Opcode)>& isMissing);

}  // namespace rewarp::transform
