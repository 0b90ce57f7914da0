#pragma once

#include <vector>

#include "ir/kernel.h"

namespace rewarp::portable {

/// Control flow as C and the shading languages have it: a jump concerns only the innermost loop, and values pass
/// through variables. Those are the results and parameters of constructs, and flags for the jumps that go further.
struct Statement {
  enum class Kind : uint8_t {
    Op,
    Declare,  ///< `value` is a variable from here to the end of the list; it starts as the one move's source, if any.
    Assign,   ///< All the moves at once.
    If,       ///< On `value`.
    Loop,
    Once,  ///< A loop that ends after one iteration.
    Break,
    Continue,
    Return,
  };

  struct Move {
    ir::Value to, from;
  };

  Kind kind = Kind::Op;
  ir::OpId op;  ///< Also the construct of an If, a Loop or a Once, if it has one.
  ir::Value value;
  std::vector<Move> moves;
  std::vector<Statement> body;
  std::vector<Statement> otherwise;
};

/// No thread may get to an `unreachable`. Constants have no statements, and the kernel gains some that are in no
/// region.
std::vector<Statement> toStatements(ir::Kernel& kernel);

}  // namespace rewarp::portable
