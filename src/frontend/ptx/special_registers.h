#pragma once

#include "frontend/ptx/code.h"
#include "frontend/ptx/syntax.h"

namespace rewarp::ptx {

/// Throws for any other name.
Value readSpecialRegister(Code& code, const syntax::Operand& name);

[[noreturn]] void undeclared(const syntax::Operand& name);

Value laneId(Code& code);

}  // namespace rewarp::ptx
