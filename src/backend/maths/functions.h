#pragma once

#include "backend/maths/maths.h"
#include "ir/builder.h"

namespace rewarp::maths {

/// Appends the function of library/ that computes `op`, and returns its result.
ir::Value inlineFunction(ir::Builder& into, const ir::Op& op, Target target);

}  // namespace rewarp::maths
