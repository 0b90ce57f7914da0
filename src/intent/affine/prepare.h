#pragma once

#include <variant>

#include "intent/plan/theorem.h"

namespace rewarp::intent::affine {

/// The optimised kernel, with every fault of the original. The optimiser alone would drop a stray load whose value is
/// not used, and an access beyond a local array.
std::variant<ir::Kernel, Obstacle> prepare(const ir::Kernel& original);

}  // namespace rewarp::intent::affine
