#include "analysis/range_arithmetic.h"

#include <algorithm>
#include <bit>

#include "ir/evaluate.h"

namespace rewarp::analysis {
namespace {

using namespace ir;
using enum Opcode;
using Wide = __uint128_t;

/// The residues of the whole numbers from `low` to `high`.
Range wrap(Wide low, Wide high, uint32_t trailingZeros, Type type) {
  if (low >> bitWidth(type) != high >> bitWidth(type)) return {0, allOnes(type), trailingZeros};
  return {static_cast<uint64_t>(low) & allOnes(type), static_cast<uint64_t>(high) & allOnes(type), trailingZeros};
}

uint64_t fillBelow(uint64_t bits) { return bits == 0 ? 0 : UINT64_MAX >> std::countl_zero(bits); }

Range decide(bool always, bool never) { return {always, !never, 0}; }

/// Flips the sign bit, which turns signed order into unsigned order, and back.
Range bias(Range range, Type type) {
  const Wide sign = signedMax(type) + 1;
  return wrap(range.low + sign, range.high + sign, std::min(range.trailingZeros, bitWidth(type) - 1), type);
}

Range shiftRight(Range a, Range amount, Type type) {
  const auto shift = [&](uint64_t bits, uint64_t by) { return by < bitWidth(type) ? bits >> by : 0; };
  return {shift(a.low, amount.high), shift(a.high, amount.low),
          static_cast<uint32_t>(a.trailingZeros - std::min<uint64_t>(a.trailingZeros, amount.high))};
}

Range bound(Opcode opcode, Type type, Type result, Range a, Range b) {
  const uint32_t width = bitWidth(type);
  const uint32_t commonZeros = std::min(a.trailingZeros, b.trailingZeros);
  const bool nonNegative = a.high <= signedMax(type) && b.high <= signedMax(type);
  const auto asSigned = [&](Opcode like) { return bound(like, type, result, bias(a, type), bias(b, type)); };
  const Wide modulus = Wide{1} << width;
  switch (opcode) {
    case Add: return wrap(Wide{a.low} + b.low, Wide{a.high} + b.high, commonZeros, type);
    case Sub: return wrap(modulus + a.low - b.high, modulus + a.high - b.low, commonZeros, type);
    case Mul: return wrap(Wide{a.low} * b.low, Wide{a.high} * b.high, a.trailingZeros + b.trailingZeros, type);
    case UMin: return {std::min(a.low, b.low), std::min(a.high, b.high), commonZeros};
    case UMax: return {std::max(a.low, b.low), std::max(a.high, b.high), commonZeros};
    case SMin: return bias(asSigned(UMin), type);
    case SMax: return bias(asSigned(UMax), type);
    case UDiv: return b.low == 0 ? anyValue(type) : Range{a.low / b.high, a.high / b.low, 0};
    case URem: return b.low == 0 ? anyValue(type) : Range{0, std::min(a.high, b.high - 1), commonZeros};
    case SDiv: return nonNegative ? bound(UDiv, type, result, a, b) : anyValue(type);
    case SRem: return nonNegative ? bound(URem, type, result, a, b) : anyValue(type);
    case And: return {0, std::min(a.high, b.high), std::max(a.trailingZeros, b.trailingZeros)};
    case Or:
    case Xor:
      return {opcode == Or ? std::max(a.low, b.low) : 0,
              static_cast<uint64_t>(std::min<Wide>(fillBelow(a.high | b.high), Wide{a.high} + b.high)), commonZeros};
    case Shl:
      if (b.low >= width) return exactly(0, type);
      if (b.high >= width) return {0, allOnes(type), a.trailingZeros};
      return wrap(Wide{a.low} << b.low, Wide{a.high} << b.high, a.trailingZeros + b.low, type);
    case LShr: return shiftRight(a, b, type);
    case AShr: return a.high <= signedMax(type) ? shiftRight(a, b, type) : anyValue(type);
    case PopCount:
    case LeadingZeros:
    case TrailingZeros: return {0, width, 0};
    case Eq: return decide(false, a.high < b.low || b.high < a.low);
    case Ne: return decide(a.high < b.low || b.high < a.low, false);
    case ULt: return decide(a.high < b.low, a.low >= b.high);
    case ULe: return decide(a.high <= b.low, a.low > b.high);
    case SLt: return asSigned(ULt);
    case SLe: return asSigned(ULe);
    case Trunc: return wrap(a.low, a.high, a.trailingZeros, result);
    case ZExt: return a;
    case SExt: return a.high <= signedMax(type) ? a : Range{0, allOnes(result), a.trailingZeros};
    default: return anyValue(result);
  }
}

/// Moves the ends in to multiples of 2^trailingZeros.
Range tighten(Range range, Type type) {
  if (range.trailingZeros >= bitWidth(type)) return exactly(0, type);
  const uint64_t below = (uint64_t{1} << range.trailingZeros) - 1;
  range.high &= ~below;
  range.low = range.low > range.high ? range.high : (range.low + below) & ~below;
  return range.constant() ? exactly(range.low, type) : range;
}

}  // namespace

Range exactly(uint64_t value, Type type) {
  return {value, value, std::min<uint32_t>(std::countr_zero(value), bitWidth(type))};
}

Range join(Range a, Range b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high), std::min(a.trailingZeros, b.trailingZeros)};
}

Range transfer(Opcode opcode, Type type, Type result, std::span<const Range> operands) {
  if (!has(opcode, Pure) || !isInteger(type) || result == Type::Ptr) return anyValue(result);
  const Range a = operands[0];
  if (opcode == Select) return a.constant() ? operands[a.low != 0 ? 1 : 2] : join(operands[1], operands[2]);
  const Range b = operands.back();
  if (a.constant() && b.constant()) return exactly(evaluate(opcode, type, result, a.low, b.low), result);
  return tighten(bound(opcode, type, result, a, b), result);
}

}  // namespace rewarp::analysis
