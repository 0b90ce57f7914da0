#pragma once

#include <optional>

#include "intent/prove/compare.h"
#include "intent/prove/prover.h"

namespace rewarp::intent {

/// Searches seeded inputs for one on which the terms differ by more than rounding. A mismatch alone refutes nothing:
/// the algebra lacks most laws. `scalars` has the bits of each parameter, by the number that terms know it by.
std::optional<Counterexample> refute(Algebra& algebra, const Mismatch& mismatch, std::span<const uint64_t> scalars);

}  // namespace rewarp::intent
