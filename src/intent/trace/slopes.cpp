// How each integer op carries a slope.

#include <algorithm>
#include <bit>
#include <utility>

#include "intent/trace/arithmetic.h"

namespace rewarp::intent {
namespace {

using ir::Opcode;
using ir::Type;

constexpr Wide kFar = Wide{1} << 100;

}  // namespace

SlopeId Arithmetic::combine(SlopeId a, uint64_t timesA, SlopeId b, uint64_t timesB, Type type) {
  const Triple x = box_.live(a);
  const Triple y = box_.live(b);
  Triple sum;
  for (int axis = 0; axis < 3; ++axis) sum[axis] = signExtend(x[axis] * timesA + y[axis] * timesB, type);
  return box_.intern(sum);
}

Wide Arithmetic::number(const Datum& datum, Type type, bool isSigned) {
  const Wide value = isSigned ? Wide{signExtend(datum.bits, type)} : Wide{datum.bits};
  const Wide low = isSigned ? -(Wide{1} << (bitWidth(type) - 1)) : 0;
  box_.confine(value, datum.slope, low, low + allOnes(type));
  return value;
}

bool Arithmetic::keepSide(const Datum& a, const Datum& b, Type type, bool isSigned, int bias) {
  const Wide difference = number(a, type, isSigned) - number(b, type, isSigned) + bias;
  const Triple x = box_.live(a.slope);
  const Triple y = box_.live(b.slope);
  Triple slope{};
  for (int axis = 0; axis < 3; ++axis) {
    if (__builtin_sub_overflow(x[axis], y[axis], &slope[axis])) box_.pinAll();
  }
  box_.confine(difference, slope, difference < 0 ? -kFar : 0, difference < 0 ? -1 : kFar);
  return difference < 0;
}

SlopeId Arithmetic::divide(const Datum& a, int64_t divisor, Type type, bool isSigned, bool wantsRemainder) {
  const Wide value = number(a, type, isSigned);
  if (divisor <= 0 || value < 0) {
    box_.pin(a.slope);
    return 0;
  }
  box_.confine(value, a.slope, 0, kFar);
  Triple quotient{};
  Triple remainder = box_.live(a.slope);
  for (int axis = 0; axis < 3; ++axis) {
    if (remainder[axis] % divisor == 0) quotient[axis] = std::exchange(remainder[axis], 0) / divisor;
  }
  box_.confine(value % divisor, remainder, 0, divisor - 1);
  return box_.intern(wantsRemainder ? remainder : quotient);
}

std::optional<SlopeId> Arithmetic::maskSlope(Opcode opcode, Type type, const Datum& a, uint64_t mask) {
  const Triple slope = box_.live(a.slope);
  const uint64_t any = slope[0] | slope[1] | slope[2];
  const uint64_t changing = any == 0 ? 0 : ~uint64_t{0} << std::countr_zero(any) & allOnes(type);
  if ((mask & changing) == 0) return opcode == Opcode::And ? 0 : a.slope;
  if (opcode != Opcode::And) return std::nullopt;
  if ((mask & changing) == changing) return a.slope;
  if (std::has_single_bit(mask + 1)) return divide(a, static_cast<int64_t>(mask + 1), type, false, true);
  return std::nullopt;
}

SlopeId Arithmetic::slopeOf(Opcode opcode, Type type, Type result, const Datum& a, const Datum& b) {
  using enum Opcode;
  const bool isSigned = opcode == SLt || opcode == SLe || opcode == SMin || opcode == SMax || opcode == SExt ||
                        opcode == SDiv || opcode == SRem || opcode == AShr;
  switch (opcode) {
    case Add: return a.slope == 0 || b.slope == 0 ? a.slope | b.slope : combine(a.slope, 1, b.slope, 1, type);
    case Sub: return combine(a.slope, 1, b.slope, -1, type);
    case Mul:
      if (a.slope != 0) box_.pin(b.slope);
      return combine(a.slope, b.bits, b.slope, a.bits, type);
    case Trunc:
      if (result == Type::I1) break;
      return combine(a.slope, 1, 0, 0, result);
    case SExt:
    case ZExt: number(a, type, isSigned); return a.slope;
    case Eq:
    case Ne:
      keepSide(a, b, type, true, 0);
      keepSide(a, b, type, true, -1);
      return 0;
    case SLt:
    case ULt: keepSide(a, b, type, isSigned, 0); return 0;
    case SLe:
    case ULe: keepSide(a, b, type, isSigned, -1); return 0;
    case SMin:
    case UMin: return keepSide(a, b, type, isSigned, -1) ? a.slope : b.slope;
    case SMax:
    case UMax: return keepSide(a, b, type, isSigned, 0) ? b.slope : a.slope;
    case Shl:
    case LShr:
    case AShr:
      box_.pin(b.slope);
      if (b.bits >= bitWidth(type)) break;
      if (opcode == Shl) return combine(a.slope, uint64_t{1} << b.bits, 0, 0, type);
      return divide(a, static_cast<int64_t>(uint64_t{1} << b.bits), type, isSigned, false);
    case SDiv:
    case UDiv:
    case SRem:
    case URem:
      box_.pin(b.slope);
      return divide(a, signExtend(b.bits, type), type, isSigned, opcode == SRem || opcode == URem);
    case And:
    case Or:
    case Xor:
      if (a.slope != 0 && b.slope != 0) break;
      if (const auto slope = a.slope != 0 ? maskSlope(opcode, type, a, b.bits) : maskSlope(opcode, type, b, a.bits)) {
        return *slope;
      }
      break;
    default: break;
  }
  box_.pin(a.slope);
  box_.pin(b.slope);
  return 0;
}

}  // namespace rewarp::intent
