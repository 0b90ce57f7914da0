#pragma once

#include <optional>
#include <span>
#include <string>

#include "intent/algebra/algebra.h"
#include "intent/algebra/walker.h"
#include "intent/plan/plan.h"

namespace rewarp::intent {

/// An input on which two terms that the algebra takes for equal differ by more than rounding.
struct Departure {
  /// From the mildest on.
  enum class Kind : uint8_t {
    Range,     ///< They treat a zero, an infinity or a NaN differently.
    Skip,      ///< The kernel clamps or leaves out such an element.
    Ordinary,  ///< They differ on plain numbers.
  };

  Kind kind = Kind::Range;
  std::string text;  ///< Such as "where an element of `x` is NaN, it gives 1 in place of nan".
  ir::Location location;
};

/// The algebra's laws hold where every partial result is a real number: it takes exp(log(v)) and v * v / v for v, and
/// the lowest float for an infinity. This runs both terms in floating point where that is least true, and returns the
/// gravest departure. It is a test, and can only take a claim away.
std::optional<Departure> probe(Algebra& algebra, Walker& walker, TermId actual, TermId expected,
                               std::span<const TilePlan::Parameter> parameters);

}  // namespace rewarp::intent
