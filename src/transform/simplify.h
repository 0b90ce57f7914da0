#pragma once

#include <optional>

#include "ir/kernel.h"
#include "support/dim3.h"

namespace rewarp::transform {

/// Folds constants and applies exact algebra. A constant ends up as the right operand and as the outermost term of a
/// sum or an address, so that the accesses of an unrolled loop share one base. Returns whether anything changed.
bool simplify(ir::Kernel& kernel, std::optional<Dim3> block = std::nullopt);

}  // namespace rewarp::transform
