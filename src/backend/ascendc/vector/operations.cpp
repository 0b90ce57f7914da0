#include "backend/ascendc/vector/operations.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "backend/ascendc/vector/refusal.h"
#include "backend/ascendc/vector/tiling.h"

namespace rewarp::ascendc::vector {
namespace {

using enum ir::Opcode;
using ir::Opcode;
using ir::Type;
using Node = intent::TilePlan::Node;
using Patterns = std::map<Opcode, std::string_view>;

/// On the scalar unit, by the type of the first operand.
std::string_view scalarPattern(const Node& node, Type operand) {
  static const Patterns kFloats{{FAdd, "{0} + {1}"}, {FSub, "{0} - {1}"},      {FMul, "{0} * {1}"}, {FDiv, "{0} / {1}"},
                                {FNeg, "-({0})"},    {Fma, "{0} * {1} + {2}"}, {FEq, "{0} == {1}"}, {FNe, "{0} != {1}"},
                                {FLt, "{0} < {1}"},  {FLe, "{0} <= {1}"},      {FConvert, "{0}"}};
  static const Patterns kIntegers{{Add, "static_cast<uint64_t>({0}) + {1}"},
                                  {Sub, "static_cast<uint64_t>({0}) - {1}"},
                                  {Mul, "static_cast<uint64_t>({0}) * {1}"},
                                  {Eq, "{0} == {1}"},
                                  {Ne, "{0} != {1}"},
                                  {SLt, "{0} < {1}"},
                                  {SLe, "{0} <= {1}"},
                                  {SExt, "{0}"},
                                  {SToF, "static_cast<float>({0})"}};
  static const Patterns kBooleans{{And, "{0} && {1}"}, {Or, "{0} || {1}"},    {Xor, "{0} != {1}"},
                                  {Ne, "{0} != {1}"},  {ZExt, "{0} ? 1 : 0"}, {Select, "{0} ? {1} : {2}"}};
  if (operand == Type::I8 || node.type == Type::I8) return "";
  const Patterns& patterns = isFloat(operand) ? kFloats : operand == Type::I1 ? kBooleans : kIntegers;
  const auto found = patterns.find(node.opcode);
  return found != patterns.end() ? found->second : "";
}

/// On the vector unit, likewise. See Operations::emit.
std::string_view tilePattern(const Node& node, Type operand) {
  static const Patterns kFloats{{FNeg, "AscendC::Muls({0}, {2}, -1.0f, {1});"},
                                {FAbs, "AscendC::Abs({0}, {2}, {1});"},
                                {Sqrt, "AscendC::Sqrt({0}, {2}, {1});"},
                                {Rsqrt, "core.Rsqrt({0}, {2}, {1});"},
                                {FMin, "core.Min({0}, {2}, {3}, {1});"},
                                {FMax, "core.Max({0}, {2}, {3}, {1});"},
                                {Exp, "AscendC::Exp({0}, {2}, {1});"},
                                {Exp2, "AscendC::Muls({0}, {2}, 0.69314718f, {1});\nAscendC::Exp({0}, {0}, {1});"},
                                {Exp10, "AscendC::Muls({0}, {2}, 2.3025851f, {1});\nAscendC::Exp({0}, {0}, {1});"},
                                {Expm1, "core.Expm1({0}, {2}, {1});"},
                                {Log, "AscendC::Ln({0}, {2}, {1});"},
                                {Log2, "AscendC::Ln({0}, {2}, {1});\nAscendC::Muls({0}, {0}, 1.442695f, {1});"},
                                {Log10, "AscendC::Ln({0}, {2}, {1});\nAscendC::Muls({0}, {0}, 0.43429448f, {1});"},
                                {Log1p, "core.Log1p({0}, {2}, {1});"},
                                {Tanh, "core.Tanh({0}, {2}, {1});"},
                                {Erf, "core.Erf({0}, {2}, {1});"},
                                {Floor, "core.Whole({0}, {2}, AscendC::RoundMode::CAST_FLOOR, {1});"},
                                {Ceil, "core.Whole({0}, {2}, AscendC::RoundMode::CAST_CEIL, {1});"},
                                {FTrunc, "core.Whole({0}, {2}, AscendC::RoundMode::CAST_TRUNC, {1});"},
                                {Rint, "core.Whole({0}, {2}, AscendC::RoundMode::CAST_RINT, {1});"},
                                {Round, "core.Whole({0}, {2}, AscendC::RoundMode::CAST_ROUND, {1});"},
                                {FToS, "core.Truncate({0}, {2}, {1});"},
                                {FEq, "core.Compare({0}, {2}, {3}, AscendC::CMPMODE::EQ, {1});"},
                                {FNe, "core.Differ({0}, {2}, {3}, {1});"},
                                {FLt, "core.Compare({0}, {2}, {3}, AscendC::CMPMODE::LT, {1});"},
                                {FLe, "core.Compare({0}, {2}, {3}, AscendC::CMPMODE::LE, {1});"}};
  static const Patterns kIntegers{{Add, "AscendC::Add(Ints({0}), Ints({2}), Ints({3}), {1});"},
                                  {Sub, "AscendC::Sub(Ints({0}), Ints({2}), Ints({3}), {1});"},
                                  {Mul, "AscendC::Mul(Ints({0}), Ints({2}), Ints({3}), {1});"},
                                  {SMin, "AscendC::Min(Ints({0}), Ints({2}), Ints({3}), {1});"},
                                  {SMax, "AscendC::Max(Ints({0}), Ints({2}), Ints({3}), {1});"},
                                  {Eq, "core.Equal({0}, {2}, {3}, {1});"},
                                  {Ne, "core.Unequal({0}, {2}, {3}, {1});"},
                                  {SLe, "core.AtMost({0}, {2}, {3}, {1});"},
                                  {SLt, "core.Below({0}, {2}, {3}, {1});"},
                                  {SToF, "AscendC::Cast({0}, Ints({2}), AscendC::RoundMode::CAST_RINT, {1});"}};
  static const Patterns kBooleans{{And, "core.Both({0}, {2}, {3}, {1});"},
                                  {Or, "core.Either({0}, {2}, {3}, {1});"},
                                  {Xor, "core.OnlyOne({0}, {2}, {3}, {1});"},
                                  {Ne, "core.OnlyOne({0}, {2}, {3}, {1});"},
                                  {Select, "core.Select({0}, {2}, {3}, {4}, {1});"}};
  if (operand == Type::I64 || node.type == Type::I64) return "";
  if (node.opcode == Trunc && node.type == Type::I8) return "core.LowByte({0}, {2}, {1});";
  if (operand == Type::I8 && node.opcode == SExt) return "core.SignedByte({0}, {2}, {1});";
  if (operand == Type::I8 && node.opcode != Eq && node.opcode != Ne) return "";
  if (node.opcode == Select && node.type == Type::I1) return "core.SelectMask({0}, {2}, {3}, {4}, {1});";
  const Patterns& patterns = isFloat(operand) ? kFloats : operand == Type::I1 ? kBooleans : kIntegers;
  const auto found = patterns.find(node.opcode);
  return found != patterns.end() ? found->second : "";
}

bool isNarrow(Type type) { return type == Type::F16 || type == Type::BF16; }

/// Whether its result in f32 may lie between two values of a 16-bit type.
bool mayRound(Opcode opcode) {
  constexpr Opcode kInexact[] = {FAdd, FSub, FMul, FDiv, Fma, Sqrt, FConvert, SToF};
  return std::ranges::count(kInexact, opcode) != 0;
}

[[noreturn]] void refuse(const Node& node, Type operand) {
  throw Refusal(fmt::format("uses `{}` on {}", nameOf(node.opcode), nameOf(operand)), node.opcode);
}

}  // namespace

std::string elementTypeOf(Type type) {
  switch (type) {
    case Type::F32: return "float";
    case Type::F16: return "half";
    case Type::BF16: return "bfloat16_t";
    case Type::I32: return "int32_t";
    case Type::I8: return "uint8_t";
    default: throw Refusal(fmt::format("has elements of {}", nameOf(type)), std::nullopt, type);
  }
}

Value Operations::name(const std::string& expression, Type type) {
  const std::string variable = listing_.newName("v");
  const char* spelling = isFloat(type)       ? "float"
                         : type == Type::I1  ? "bool"
                         : type == Type::I64 ? "int64_t"
                                             : "int32_t";
  listing_.add(fmt::format("const {} {} = {};", spelling, variable, expression));
  return {variable, type};
}

Value Operations::elementOf(const Value& tile, const std::string& lane) {
  if (tile.type == Type::I1)
    return name(fmt::format("Bits({0}).GetValue({1} / 16) >> {1} % 16 & 1", tile.text, lane), tile.type);
  return name(fmt::format("{}.GetValue({})", isFloat(tile.type) ? tile.text : "Ints(" + tile.text + ")", lane),
              tile.type);
}

Value Operations::spread(const Value& value, const std::string& count) {
  if (value.isTile()) return value;
  Value tile{listing_.newBuffer(), value.type, count};
  const char* pattern = isFloat(value.type)      ? "AscendC::Duplicate({}, {}, {});"
                        : value.type == Type::I1 ? "core.FillMask({}, {}, {});"
                                                 : "AscendC::Duplicate<int32_t>(Ints({}), {}, {});";
  listing_.add(fmt::format(fmt::runtime(pattern), tile.text, value.text, count));
  return tile;
}

Value Operations::emit(std::string_view pattern, Type type, std::span<const Value> operands, const std::string& count) {
  std::array<std::string, 3> tiles;
  for (size_t i = 0; i < operands.size(); ++i) tiles[i] = spread(operands[i], count).text;
  Value result{listing_.newBuffer(), type, count};
  const std::string text = fmt::format(fmt::runtime(pattern), result.text, count, tiles[0], tiles[1], tiles[2]);
  const size_t end = text.find('\n');
  listing_.add(text.substr(0, end));
  if (end != std::string::npos) listing_.add(text.substr(end + 1));
  return result;
}

Value Operations::arithmetic(Opcode opcode, const Value& a, const Value& b, const std::string& count) {
  if (!a.isTile() && !b.isTile())
    return name(fmt::format(fmt::runtime(scalarPattern({.opcode = opcode}, Type::F32)), a.text, b.text), Type::F32);
  if (!a.isTile() && (opcode == FAdd || opcode == FMul)) return arithmetic(opcode, b, a, count);
  if (!b.isTile() && opcode != FDiv) {
    Value result{listing_.newBuffer(), Type::F32, count};
    listing_.add(fmt::format("AscendC::{}({}, {}, {}, {});", opcode == FMul ? "Muls" : "Adds", result.text, a.text,
                             opcode == FSub ? "-(" + b.text + ")" : b.text, count));
    return result;
  }
  const std::string call = opcode == FAdd ? "Add" : opcode == FSub ? "Sub" : opcode == FMul ? "Mul" : "Div";
  return emit("AscendC::" + call + "({0}, {2}, {3}, {1});", Type::F32, std::array{a, b}, count);
}

Value Operations::onTiles(const Node& node, std::span<const Value> operands, const std::string& count) {
  const Value& a = operands[0];
  switch (node.opcode) {
    case FAdd:
    case FSub:
    case FMul:
    case FDiv: return arithmetic(node.opcode, a, operands[1], count);
    case Fma: return arithmetic(FAdd, arithmetic(FMul, a, operands[1], count), operands[2], count);
    case FConvert: return a;
    case Bitcast:
      if (sizeOf(a.type) != 4) refuse(node, a.type);
      return spread(a, count);
    case ZExt:
      if (a.type == Type::I8 && node.type == Type::I32) return a;
      if (a.type != Type::I1 || node.type == Type::I64) refuse(node, a.type);
      return emit(tilePattern({.opcode = Select}, Type::I1), node.type,
                  std::array{a, Value{"1", Type::I32}, Value{"0", Type::I32}}, count);
    case Pow:
      if (operands[1].text != literalOf(2) && operands[1].text != literalOf(3)) refuse(node, a.type);
      return arithmetic(FMul, operands[1].text == literalOf(2) ? a : arithmetic(FMul, a, a, count), a, count);
    default: break;
  }
  const std::string_view pattern = tilePattern(node, a.type);
  if (pattern.empty()) refuse(node, a.type);
  return emit(pattern, node.type, operands, count);
}

Value Operations::map(const Node& node, std::span<const Value> operands) {
  const auto tile = std::ranges::find_if(operands, &Value::isTile);
  const std::string_view pattern = tile == operands.end() ? scalarPattern(node, operands[0].type) : "";
  Value result;
  if (pattern.empty()) {
    // The scalar unit has little more than arithmetic.
    result = onTiles(node, operands, tile != operands.end() ? tile->count : "1");
    result.type = node.type;
    if (tile == operands.end() && result.isTile()) result = elementOf(result, "0");
  } else {
    const auto text = [&](size_t i) { return i < operands.size() ? operands[i].text : ""; };
    result = name(fmt::format(fmt::runtime(pattern), text(0), text(1), text(2)), node.type);
  }
  return mayRound(node.opcode) ? round(result, node.type) : result;
}

Value Operations::round(const Value& value, Type type) {
  if (!isNarrow(type)) return value;
  const Value rounded = emit("core.Round<" + elementTypeOf(type) + ">({0}, {2}, {1});", type, std::array{value},
                             value.isTile() ? value.count : "1");
  return value.isTile() ? rounded : elementOf(rounded, "0");
}

Value Operations::startFold(const Node& fold, const std::string& count) {
  if (!isFloat(fold.type)) throw Refusal("folds integers", fold.opcode);
  const char* identity = fold.opcode == FAdd ? "0.0f" : fold.opcode == FMax ? "-Infinity()" : "Infinity()";
  if (!count.empty()) return spread({identity}, count);
  Value total{listing_.newName(fold.opcode == FAdd ? "sum" : fold.opcode == FMax ? "greatest" : "least")};
  listing_.add(fmt::format("float {} = {};", total.text, identity));
  return total;
}

void Operations::continueFold(Opcode opcode, const Value& total, const Value& term) {
  const char* pattern = !total.isTile()  ? "{0} = core.Fold{3}({0}, {1}, {2});"
                        : opcode == FAdd ? "AscendC::Add({0}, {0}, {1}, {2});"
                                         : "core.{3}({0}, {0}, {1}, {2});";
  listing_.add(fmt::format(fmt::runtime(pattern), total.text, term.text, term.count,
                           opcode == FAdd   ? "Sum"
                           : opcode == FMax ? "Max"
                                            : "Min"));
}

}  // namespace rewarp::ascendc::vector
