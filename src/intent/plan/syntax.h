#pragma once

#include <string>
#include <string_view>

#include "ir/keywords.h"

/// What the printer and the parser of plans must agree on.
namespace rewarp::intent::syntax {

struct Infix {
  std::string_view sign;
  int precedence;
  ir::Opcode real;
  ir::Opcode integer;
};

inline constexpr Infix kInfixes[] = {
    {"+", 1, ir::Opcode::FAdd, ir::Opcode::Add},
    {"-", 1, ir::Opcode::FSub, ir::Opcode::Sub},
    {"*", 2, ir::Opcode::FMul, ir::Opcode::Mul},
    {"/", 2, ir::Opcode::FDiv, ir::Opcode::SDiv},
};
inline constexpr int kTightest = 3;

/// Indexed by Level.
inline constexpr std::string_view kLevels[] = {"all_shapes", "this_shape"};

std::string literal(ir::Type type, uint64_t bits);

constexpr bool startsName(char c) { return ir::keywords::isNameCharacter(c) && !ir::keywords::isDigit(c) && c != '.'; }

}  // namespace rewarp::intent::syntax
