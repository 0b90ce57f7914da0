#pragma once

#include "backend/cpu/codegen/function.h"

namespace rewarp::cpu {

/// Calls a maths function on scalars or on vectors of any length. Both give the same bits.
llvm::Value* callMathsLibrary(Function& f, ir::Opcode opcode, const Values& operands);

}  // namespace rewarp::cpu
