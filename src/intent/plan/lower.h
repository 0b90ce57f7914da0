#pragma once

#include "intent/plan/shape.h"
#include "ir/program.h"

namespace rewarp::intent {

struct LoweredPlan {
  ir::Program program;  ///< One kernel, with the plan's parameters.
  Dim3 grid;
  Dim3 block;
};

/// Turns a well-formed plan into a launch that does what `evaluate` does for this shape, shaped for the CPU back end.
/// Sizes that the plan has as parameters stay so in the code, so similar shapes give equal programs; `specialize` the
/// plan first for constants. No tensor that is written may overlap another. Throws an Unsupported Error if the plan
/// reads a tensor that it writes, other than the same element or, in a fold, the same row.
LoweredPlan lower(const TilePlan& plan, const Shape& shape);

}  // namespace rewarp::intent
