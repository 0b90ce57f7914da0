#pragma once

#include <string>
#include <vector>

#include "intent/plan/shape.h"

namespace rewarp::intent {

/// One output of a plan, as a person would describe it.
struct Operator {
  std::string kind;        ///< Such as "reduce".
  std::string subkind;     ///< Such as "softmax".
  std::string expression;  ///< Such as "y[r, c] = softmax(x[r, :])[c]".
  std::vector<AxisId> axes;
  std::vector<AxisId> reductionAxes;
  std::vector<TilePlan::Access> inputs;  ///< Each load, once.
};

/// Goes by the plan's structure, so a name is as true as the plan is. An operator on only part of a tensor that `shape`
/// gives the size of is `fused`: a product that drops its last term is also that of two smaller matrices.
Operator nameOf(const TilePlan& plan, const TilePlan::Output& output, const ir::Kernel& kernel, const Shape& shape);

}  // namespace rewarp::intent
