#pragma once

#include "frontend/ptx/lexer.h"

namespace rewarp::ptx {

/// Both evaluate constant expressions.
syntax::Operand parseOperand(Lexer& lexer);
uint64_t parseInteger(Lexer& lexer);

/// Parentheses make a list here, not an expression.
syntax::Operand parseOperandOfCall(Lexer& lexer);

/// An integer that no operator follows, as in `%r<8>` and `.loc 1 2 3`.
uint64_t parseLiteral(Lexer& lexer);

}  // namespace rewarp::ptx
