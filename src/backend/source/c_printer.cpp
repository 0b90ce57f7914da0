#include "backend/source/c_printer.h"

#include <fmt/core.h>

namespace rewarp::source {

using namespace ir;
using enum Opcode;

std::string CPrinter::declaration(Value value, const std::string& name, bool /*isVariable*/) {
  return typeOf(value) + " " + name;
}

std::string CPrinter::castThrough(const Op& op, std::string_view through) {
  return fmt::format("({})({}){}", typeOf(op.result()), through, grouped(op.operands[0]));
}

std::string CPrinter::commonConversion(const Op& op) {
  const Type from = kernel_.typeOf(op.operands[0]);
  const Type to = kernel_.typeOf(op.result());
  switch (op.opcode) {
    case Trunc:
      if (to == Type::I1) return fill("({a} & 1u) != 0u", op);
      return to == Type::I32 ? fill("(u32){a}", op) : castThrough(op, fmt::format("u{}", bitWidth(to)));
    case SExt:
      if (from == Type::I1)
        return fmt::format("{} ? {} : {}", grouped(op.operands[0]), literal(to, allOnes(to)), literal(to, 0));
      if (to == Type::I16) return fmt::format("(u32)(u16)({}){}", signedType(from), grouped(op.operands[0]));
      return castThrough(op, signedType(from));
    case SToF: return castThrough(op, signedType(from));
    default: return {};
  }
}

std::string_view CPrinter::signedPattern(Opcode opcode) {
  switch (opcode) {
    case SLt: return "{0} < {1}";
    case SLe: return "{0} <= {1}";
    case SDiv: return "({2})({0} / {1})";
    case SRem: return "({2})({0} % {1})";
    case AShr: return "({2})({0} >> {1})";
    case SMin: return "({2})min({0}, {1})";
    case SMax: return "({2})max({0}, {1})";
    default: return {};
  }
}

}  // namespace rewarp::source
