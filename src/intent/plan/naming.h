#pragma once

#include <string>
#include <vector>

#include "intent/plan/plan.h"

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

/// Goes by the plan's structure alone, so a name is as true as the plan is.
Operator nameOf(const TilePlan& plan, const TilePlan::Output& output);

}  // namespace rewarp::intent
