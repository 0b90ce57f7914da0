#pragma once

#include "backend/cpu/codegen/function.h"

namespace rewarp::cpu {

/// A pure op on scalars, or on vectors of one length. It never traps, and never gives poison.
llvm::Value* emitArithmetic(Function& f, const ir::Op& op, const Values& operands);

}  // namespace rewarp::cpu
