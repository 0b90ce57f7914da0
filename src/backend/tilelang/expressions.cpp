#include "backend/tilelang/expressions.h"

#include <fmt/format.h>

#include <cmath>

namespace rewarp::tilelang {
namespace {

using ir::Opcode;
using ir::Type;

std::string cast(const std::string& value, const std::string& dtype) {
  return fmt::format("T.cast({}, \"{}\")", bare(value), dtype);
}

std::string asUnsigned(const std::string& value, Type type) {
  // TileLang does not cast a negative constant.
  const std::string negative = fmt::format("T.{}(-", dtypeOf(type));
  if (value.starts_with(negative)) {
    return fmt::format("T.u{}({})", dtypeOf(type), -std::stoull(value.substr(negative.size())) & allOnes(type));
  }
  return cast(value, "u" + dtypeOf(type));
}

/// The operands are {0}, {1} and {2}. Null for an op that takes more than a pattern.
const char* patternOf(Opcode opcode, Type type) {
  const bool isBool = type == Type::I1;
  switch (opcode) {
    case Opcode::Add:
    case Opcode::FAdd: return "({0} + {1})";
    case Opcode::Sub:
    case Opcode::FSub: return "({0} - {1})";
    case Opcode::Mul:
    case Opcode::FMul: return "({0} * {1})";
    case Opcode::FDiv: return "({0} / {1})";
    case Opcode::Fma: return "({0} * {1} + {2})";
    case Opcode::FNeg: return "(-{0})";
    case Opcode::FMin: return "fmin({0}, {1})";
    case Opcode::FMax: return "fmax({0}, {1})";
    case Opcode::SMin:
    case Opcode::UMin: return isBool ? nullptr : "T.min({0}, {1})";
    case Opcode::SMax:
    case Opcode::UMax: return isBool ? nullptr : "T.max({0}, {1})";
    case Opcode::And: return isBool ? "T.And({0}, {1})" : "({0} & {1})";
    case Opcode::Or: return isBool ? "T.Or({0}, {1})" : "({0} | {1})";
    case Opcode::Xor: return isBool ? "({0} != {1})" : "({0} ^ {1})";
    case Opcode::Eq: return "({0} == {1})";
    case Opcode::Ne: return "({0} != {1})";
    case Opcode::SLt:
    case Opcode::ULt: return "({0} < {1})";
    case Opcode::SLe:
    case Opcode::ULe: return "({0} <= {1})";
    case Opcode::FEq: return "ordered({0}, {1}, T.EQ)";
    case Opcode::FNe: return "T.Not(ordered({0}, {1}, T.EQ))";
    case Opcode::FLt: return "ordered({0}, {1}, T.LT)";
    case Opcode::FLe: return "ordered({0}, {1}, T.LE)";
    case Opcode::Select: return "T.if_then_else({0}, {1}, {2})";
    default: return nullptr;
  }
}

/// Signed arithmetic may not wrap, so it counts too.
bool isUnsigned(Opcode opcode) {
  return opcode == Opcode::Add || opcode == Opcode::Sub || opcode == Opcode::Mul || opcode == Opcode::UMin ||
         opcode == Opcode::UMax || opcode == Opcode::ULt || opcode == Opcode::ULe;
}

/// A shift by the width or more leaves only zeros, or the sign.
std::optional<std::string> shift(Opcode opcode, Type type, std::span<const std::string> operands) {
  if ((opcode != Opcode::Shl && opcode != Opcode::LShr && opcode != Opcode::AShr) || type == Type::I1) return {};
  const std::string amount = asUnsigned(operands[1], type);
  const std::string most = fmt::format("T.u{}({})", dtypeOf(type), bitWidth(type) - 1);
  const std::string capped = fmt::format("T.min({}, {})", amount, most);
  if (opcode == Opcode::AShr) return fmt::format("({} >> {})", operands[0], cast(capped, dtypeOf(type)));
  const std::string shifted =
      fmt::format("{} {} {}", asUnsigned(operands[0], type), opcode == Opcode::Shl ? "<<" : ">>", capped);
  return fmt::format("T.if_then_else({} <= {}, {}, {})", amount, most, cast(shifted, dtypeOf(type)), literal(type, 0));
}

std::optional<std::string> convert(Opcode opcode, Type from, Type to, const std::string& value) {
  if (from == Type::I1 && (opcode == Opcode::ZExt || opcode == Opcode::SExt)) {
    return fmt::format("T.if_then_else({}, {}, {})", value, literal(to, opcode == Opcode::ZExt ? 1 : allOnes(to)),
                       literal(to, 0));
  }
  switch (opcode) {
    case Opcode::FConvert: return heldAs(from) == heldAs(to) ? value : cast(value, heldAs(to));
    case Opcode::Trunc: return to == Type::I1 ? fmt::format("(({} & 1) != 0)", value) : cast(value, heldAs(to));
    case Opcode::SExt:
    case Opcode::SToF: return cast(value, heldAs(to));
    case Opcode::ZExt:
    case Opcode::UToF: return cast(asUnsigned(value, from), heldAs(to));
    case Opcode::FToS:
      if (from == Type::F64 || to != Type::I32) return std::nullopt;
      return fmt::format("to_int32({})", bare(value));
    case Opcode::Bitcast:
      if (bitWidth(from) < 32) return std::nullopt;
      return fmt::format("T.reinterpret({}, \"{}\")", bare(value), dtypeOf(to));
    default: return std::nullopt;
  }
}

std::optional<std::string> callFunction(Opcode opcode, Type type, const std::string& operands, Dialect dialect) {
  if (opcode == Opcode::Rsqrt && dialect == Dialect::Cpu) {
    return fmt::format("({} / libm(\"sqrt\", {}))", literal(type, encodeFloat(1, type)), operands);
  }
  const bool isFunction = has(opcode, ir::Maths) || (opcode >= Opcode::CopySign && opcode <= Opcode::Round);
  if (!isFunction) return std::nullopt;
  const std::string name(opcode == Opcode::FTrunc ? "trunc" : nameOf(opcode));
  if (dialect == Dialect::Cpu) return fmt::format("libm(\"{}\", {})", name, operands);
  if (opcode == Opcode::FAbs) return fmt::format("T.abs({})", operands);
  constexpr std::string_view kOn950 = " ceil cos erf exp exp2 floor log log2 pow rsqrt sin sqrt tanh trunc ";
  if (kOn950.find(" " + name + " ") == std::string_view::npos) return std::nullopt;
  return fmt::format("T.{}({})", name, operands);
}

}  // namespace

std::string heldAs(Type type) { return type == Type::F16 || type == Type::BF16 ? "float32" : dtypeOf(type); }

std::string literal(Type type, uint64_t bits) {
  if (type == Type::I1) return bits != 0 ? "T.bool(True)" : "T.bool(False)";
  if (!isFloat(type)) return fmt::format("T.{}({})", dtypeOf(type), signExtend(bits, type));
  const double value = decodeFloat(bits, type);
  const char* maker = type == Type::F64 ? "f64" : "f32";
  if (!std::isfinite(value)) return fmt::format("{}(float(\"{}\"))", maker, std::isnan(value) ? NAN : value);
  // TileLang checks the range before it rounds, and the shortest digits of the largest float are beyond it.
  const bool isShort = type != Type::F64 && std::abs(value) < 1e38;
  const std::string digits = isShort ? fmt::format("{}", static_cast<float>(value)) : fmt::format("{}", value);
  return fmt::format("{}({}{})", maker, digits, digits.find_first_of(".e") == std::string::npos ? ".0" : "");
}

std::string widen(const std::string& element, Type type) {
  if (type == Type::BF16) return fmt::format("from_bfloat16({})", element);
  return type == Type::F16 ? cast(element, "float32") : element;
}

std::string narrow(const std::string& value, Type type) {
  if (type == Type::BF16) return fmt::format("to_bfloat16({})", bare(value));
  return type == Type::F16 ? cast(value, "float16") : value;
}

std::string roundTo(const std::string& value, Type type) { return widen(narrow(value, type), type); }

std::string apply(Opcode opcode, Type from, Type to, std::span<const std::string> operands, Dialect dialect) {
  if (const char* pattern = patternOf(opcode, from); pattern != nullptr && (from != Type::I1 || !isUnsigned(opcode))) {
    std::vector<std::string> values(operands.begin(), operands.end());
    for (std::string& value : values) value = isUnsigned(opcode) ? asUnsigned(value, from) : value;
    values.resize(3);
    const std::string text = fmt::format(fmt::runtime(pattern), values[0], values[1], values[2]);
    return isUnsigned(opcode) && to != Type::I1 ? cast(text, dtypeOf(to)) : text;
  }
  if (const auto text = shift(opcode, from, operands)) return *text;
  if (const auto text = convert(opcode, from, to, operands[0])) return *text;
  const std::string list = operands.size() == 1 ? bare(operands[0]) : fmt::format("{}", fmt::join(operands, ", "));
  if (const auto text = callFunction(opcode, from, list, dialect)) return *text;
  throw Refusal(fmt::format("uses `{}` on {}", nameOf(opcode), nameOf(from)), opcode);
}

std::string bare(const std::string& text) { return text.starts_with('(') ? text.substr(1, text.size() - 2) : text; }

}  // namespace rewarp::tilelang
