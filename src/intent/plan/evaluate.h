#pragma once

#include "intent/plan/shape.h"

namespace rewarp::intent {

/// Runs a well-formed plan, element by element, on the memory that the shape's arguments point to. It is the reference
/// for every faster way. Throws a BadInput Error, and stores nothing, if an access leaves a tensor whose size is known.
void evaluate(const TilePlan& plan, const Shape& shape);

}  // namespace rewarp::intent
