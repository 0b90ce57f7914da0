#pragma once

#include "intent/plan/shape.h"
#include "intent/plan/theorem.h"

namespace rewarp::intent {

/// The `all_shapes` prover, for kernels whose threads work alone; see docs/tileplan.md. It takes a kernel as it was
/// imported. The theorem holds of every legal launch that passes its guard. `shape` only gives the types of elements
/// and chooses between readings, and it meets the guard's conditions and sizes.
Recognition liftAffine(const ir::Kernel& kernel, const Shape& shape);

}  // namespace rewarp::intent
