#pragma once

#include <vector>

#include "intent/algebra/algebra.h"
#include "intent/plan/plan.h"
#include "intent/trace/trace.h"

namespace rewarp::intent {

/// Guesses what a launch writes to one tensor, from a few of its elements. Each guess is `plan` with one more output.
/// Throws GiveUp if there is none.
std::vector<TilePlan> propose(Algebra& algebra, const Output& output, uint32_t tensor, const TilePlan& plan);

}  // namespace rewarp::intent
