#pragma once

#include <optional>
#include <vector>

#include "intent/algebra/walker.h"
#include "intent/propose/reading.h"

namespace rewarp::intent {

/// Tries the textbook form of each operator that has algorithms of another shape: a row's sum, mean and maximum,
/// softmax, the norms and attention. It goes by which elements a term depends on, and by the term's value.
std::optional<Proposal> matchOperator(Algebra& algebra, Walker& walker, TermId id,
                                      const std::vector<TilePlan::Parameter>& parameters);

}  // namespace rewarp::intent
