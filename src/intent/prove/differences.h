#pragma once

#include <vector>

#include "intent/algebra/algebra.h"
#include "intent/trace/trace.h"

namespace rewarp::intent {

/// Describes how a kernel's floating-point arithmetic goes about a result that is known only over the reals.
/// `expectsMaximum` says that what it is compared with subtracts a maximum before each `exp`.
std::vector<Difference> findDifferences(Algebra& algebra, const Trace& trace, bool expectsMaximum);

}  // namespace rewarp::intent
