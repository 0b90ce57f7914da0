#include <fmt/core.h>

#include <bit>
#include <cmath>

#include "frontend/ptx/rounding.h"
#include "frontend/ptx/semantics.h"

namespace rewarp::ptx {
namespace {

using ir::Opcode;
using syntax::Operand;

/// The first operand is the upper half.
std::vector<Value> readPair(Instruction& in) { return {in.read(2, kF32), in.read(1, kF32)}; }

/// `mov` also joins the registers of a vector, or splits a value among them.
void move(Instruction& in) {
  const std::optional<size_t> vector = in.choose({"v2", "v4"});
  const Type type = in.type();
  const auto lengthOf = [&](size_t index) {
    const Operand& operand = in.operand(index);
    const size_t length = operand.kind == Operand::Kind::Vector ? operand.elements.size() : 1;
    if (length != 1 && (!std::has_single_bit(length) || length > type.size())) {
      syntax::malformed(operand.position, fmt::format("{} registers cannot share {} bits", length, type.bits().width));
    }
    return length;
  };
  const size_t targets = vector ? 2 << *vector : lengthOf(0);
  const size_t sources = vector ? targets : lengthOf(1);
  const auto pieceOf = [&](size_t count) {
    return vector || count == 1 ? type : kU8.withWidth(type.bits().width / count);
  };

  std::vector<Value> values;
  for (const Operand& source : in.elements(1, sources)) values.push_back(in.read(source, pieceOf(sources)));
  for (unsigned i = 0; const Operand& target : in.elements(0, targets)) {
    in.write(target, targets == sources ? values[i] : pack(values).piece(pieceOf(targets), i));
    ++i;
  }
}

struct Float8 {
  int fractionBits;
  int leastExponent;
  double greatest;
};

constexpr Float8 kE4M3{3, -6, 448};
constexpr Float8 kE5M2{2, -14, 57344};

/// Rounds to nearest, and saturates.
Value encode(Value a, const Float8& format) {
  const Value magnitude = min(abs(a), format.greatest);
  const Value exponent = max((magnitude.as(kS32) >> 23) - 127, format.leastExponent);
  const Value scale = ((-exponent + (127 + format.fractionBits)) << 23).as(kF32);
  // A fraction that rounds up carries into the exponent.
  const Value significand = apply(Opcode::Rint, magnitude * scale).to(kS32);
  const Value bits = ((exponent - format.leastExponent) << format.fractionBits) + significand;
  const Value withSign = bits | (a.bits() >> 24 & 0x80);
  return select(!isNan(a), withSign, 0x7f).to(kU8);
}

Value decode(Value byte, const Float8& format) {
  const Value sign = (byte & 0x80).to(kU16) << 8;
  const Value half = (sign | (byte & 0x7f).to(kU16) << (10 - format.fractionBits)).as(kF16);
  if (&format == &kE5M2) return half;
  const Value number = half * 256;
  return select((byte & 0x7f) != 0x7f, number, NAN);
}

void convertFloat8(Instruction& in, const Float8& format) {
  in.require({"rn"});
  const bool isEncoding = in.take("satfinite");
  const Clamp clamp = takeClamp(in);
  std::vector<Value> values;
  if (isEncoding && in.take("f32")) {
    values = readPair(in);
  } else {
    in.require({"f16x2"});
    const Value pair = in.read(1, isEncoding ? kU32 : kU16);
    for (const unsigned i : {0, 1}) values.push_back(isEncoding ? pair.piece(kF16, i).to(kF32) : pair.piece(kU8, i));
  }
  for (Value& value : values) value = isEncoding ? encode(clamp(value), format) : clamp(decode(value, format));
  in.write(0, pack(values));
}

void convertToTf32(Instruction& in) {
  constexpr uint32_t kDropped = 0x1fff;
  const Value a = takeClamp(in)(in.read(1, in.type({kF32})));
  const Value increments[] = {in.code.word(0x1000), (a.bits() >> 13 & 1) + 0xfff, in.code.word(0)};
  Value rounded = ((a.bits() + increments[in.require({"rna", "rn", "rz"})]) & ~kDropped).as(kF32);
  if (in.take("satfinite")) rounded = min(max(rounded, -0x1.ffcp127), 0x1.ffcp127);
  in.write(0, select(!isNan(a), rounded.bits(), INT32_MAX & ~kDropped));
}

void convertAndPack(Instruction& in) {
  in.require({"sat"});
  const size_t choice = in.require({"u16", "s16", "u8", "s8", "u4", "s4", "u2", "s2"});
  const unsigned width = 16 >> choice / 2;
  in.type({kS32});
  Value result = in.take("b32") ? in.read(3, kU32) : in.code.word(0);
  for (const size_t index : {1, 2}) {
    const Value field = saturate(in.read(index, kS32), width, choice % 2 == 1) & ((1 << width) - 1);
    result = result << width | field;
  }
  in.write(0, result);
}

Value toInteger(Instruction& in, Value a, Type type) {
  if (a.type.isFloat()) {
    in.take("sat");
    const Value word = a.to(type.width < 32 ? type.withWidth(32) : type);
    return type.width < 32 ? saturate(word, type.width, type.isSigned()).to(type) : word;
  }
  if (!in.take("sat")) return a.to(type);
  if (a.type.isSigned() && !type.isSigned()) a = max(a, 0).bits();
  const bool fits = a.type.width - a.type.isSigned() <= type.width - type.isSigned();
  return (fits ? a : saturate(a, type.width, type.isSigned())).to(type);
}

void convertNumbers(Instruction& in) {
  const Type to = in.type();
  const Type from = in.type();
  if (to == kPredicate || from == kPredicate || from.lanes != 1 || (to.lanes != 1 && (from != kF32 || !to.isFloat()))) {
    in.refuse();
  }
  std::vector<Value> values = to.lanes == 2 ? readPair(in) : std::vector{in.read(1, from)};
  const bool flushes = in.take("ftz");
  if (flushes && from == kF32) values[0] = flushSubnormal(values[0]);
  if (const std::optional<size_t> whole = from.isFloat() ? in.choose({"rni", "rzi", "rmi", "rpi"}) : std::nullopt) {
    constexpr Opcode kToWhole[] = {Opcode::Rint, Opcode::FTrunc, Opcode::Floor, Opcode::Ceil};
    if (to.isFloat() || kToWhole[*whole] != Opcode::FTrunc) values[0] = apply(kToWhole[*whole], values[0]);
  }
  if (to.isInteger()) return in.write(0, toInteger(in, values[0], to));

  const Rounding mode = takeRounding(in);
  const Clamp clamp = takeClamp(in);
  const bool staysFinite = to.width == 16 && in.take("satfinite");
  for (Value& value : values) {
    value = toFloat(value, to.lane(), mode);
    if (flushes && to == kF32) value = flushSubnormal(value);
    if (staysFinite) value = (value.bits() - (abs(value) == INFINITY)).as(value.type);
    value = clamp(value);
  }
  in.write(0, pack(values));
}

void convert(Instruction& in) {
  if (in.take("pack")) return convertAndPack(in);
  if (in.take("tf32")) return convertToTf32(in);
  if (in.take("e4m3x2")) return convertFloat8(in, kE4M3);
  if (in.take("e5m2x2")) return convertFloat8(in, kE5M2);
  convertNumbers(in);
}

constexpr Semantics kTable[] = {{"mov", move}, {"cvt", convert}};

}  // namespace

SemanticsTable conversionInstructions() { return kTable; }

}  // namespace rewarp::ptx
