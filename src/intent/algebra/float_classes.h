#pragma once

#include <optional>

#include "intent/trace/terms.h"

namespace rewarp::intent {

/// A condition, such as `isinf` or `isfinite`, that is the same for every finite value of a float.
struct ClassTest {
  TermId value;
  bool holdsOfNumbers;
};

/// The front end writes these as tests of whether the bits of the magnitude lie in some ranges.
std::optional<ClassTest> asClassTest(const Terms& terms, TermId condition);

}  // namespace rewarp::intent
