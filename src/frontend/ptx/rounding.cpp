#include "frontend/ptx/rounding.h"

#include <cmath>

namespace rewarp::ptx {
namespace {

using ir::Opcode;

/// `error` has the sign of the exact value less `nearest`, and is zero or NaN if they are the same.
Value redirect(Value nearest, Value error, Rounding mode) {
  const Value isNegative = nearest.as(kS32.withWidth(nearest.type.width)) < 0;
  const Value outward = select(isNegative, -error, error);
  const Value roundsAway = mode == Rounding::Zero ? isNegative.like(0) : isNegative ^ (mode == Rounding::Up);
  const Value larger = nearest.bits() + (outward > 0);
  return select(roundsAway, larger, nearest.bits() - (outward < 0)).as(nearest.type);
}

/// Exactly a + b - sum, where `sum` is rounded to nearest.
Value errorOfSum(Value a, Value b, Value sum) {
  const Value isOrdered = abs(a) >= abs(b);
  const Value absorbed = sum - select(isOrdered, a, b);
  return select(isOrdered, b, a) - absorbed;
}

Value isFinite(Value a) { return abs(a) < INFINITY; }

/// Of a double that is finite and not zero.
Value exponentOf(Value a) {
  const Value bits = abs(a).as(kS64);
  const Value subnormal = bits.like(-1011) - apply(Opcode::LeadingZeros, bits);
  return select((bits >> 52) == 0, subnormal, (bits >> 52) - 1023);
}

/// In steps that are each a normal double.
Value scale(Value a, Value exponent) {
  const Value third = exponent / 3;
  for (const Value step : {third, third, exponent - third * 2}) a = a * ((step + 1023) << 52).as(kF64);
  return a;
}

/// For doubles whose product is finite and not zero. Scaled to about 1, the product is exactly the sum of two doubles.
Value scaledResidual(Value a, Value b, Value c, Value near) {
  constexpr int kFar = 110;
  const Value exponents[] = {exponentOf(a), exponentOf(b)};
  const Value exponent = exponents[0] + exponents[1];
  a = scale(a, -exponents[0]);
  b = scale(b, -exponents[1]);
  const Value high = a * b;
  const Value low = fma(a, b, -high);

  // Of an addend and a product that lie far apart, the smaller counts by its sign alone.
  const Value gap = select(c != 0, exponentOf(c) - exponent, 0);
  const Value addend =
      select(gap < -kFar, apply(Opcode::CopySign, c.like(std::ldexp(1, -kFar)), c), scale(c, -exponent));
  const Value tail = addend + low;
  const Value head = high + tail;
  const Value distance = head - scale(near, -exponent) + errorOfSum(high, tail, head);
  return select(gap > kFar, high, distance + errorOfSum(addend, low, tail));
}

/// A double with the sign of a * b + c - near, where `near` is close to a * b + c.
Value residual(Value a, Value b, Value c, Value near) {
  if (a.type != kF64) {
    const Value product = a.to(kF64) * b;
    const Value sum = product + c;
    const Value distance = sum - near;
    const Value exact = distance + errorOfSum(product, c.to(kF64), sum);
    return select(isFinite(sum), exact, distance);
  }
  Value isOrdinary = isFinite(c);
  for (const Value factor : {a, b}) isOrdinary = isOrdinary & isFinite(factor) & (factor != 0);
  const Value scaled = scaledResidual(a, b, c, near);
  const Value ordinary = select(isFinite(near), scaled, -near);
  return select(isOrdinary, ordinary, fma(a, b, c) - near);
}

}  // namespace

Rounding takeRounding(Instruction& instruction) {
  return static_cast<Rounding>(instruction.choose({"rn", "rz", "rm", "rp"}).value_or(0));
}

Value add(Value a, Value b, Rounding mode) {
  // The mirror also gives x - x its negative zero.
  if (mode == Rounding::Down) return -add(-a, -b, Rounding::Up);
  const Value sum = a + b;
  return mode == Rounding::Nearest ? sum : redirect(sum, errorOfSum(a, b, sum), mode);
}

Value multiply(Value a, Value b, Rounding mode) {
  const Value product = a * b;
  return mode == Rounding::Nearest ? product : redirect(product, residual(a, b, a.like(0), product), mode);
}

Value multiplyAdd(Value a, Value b, Value c, Rounding mode) {
  if (mode == Rounding::Down) return -multiplyAdd(-a, b, -c, Rounding::Up);
  const Value nearest = fma(a, b, c);
  return mode == Rounding::Nearest ? nearest : redirect(nearest, residual(a, b, c, nearest), mode);
}

Value divide(Value a, Value b, Rounding mode) {
  const Value quotient = a / b;
  if (mode == Rounding::Nearest) return quotient;
  const Value excess = residual(quotient, b, a.like(0), a);
  return redirect(quotient, select(b < 0, excess, -excess), mode);
}

Value squareRoot(Value a, Rounding mode) {
  const Value root = apply(Opcode::Sqrt, a);
  return mode == Rounding::Nearest ? root : redirect(root, -residual(root, root, a.like(0), a), mode);
}

Value toFloat(Value a, Type type, Rounding mode) {
  const bool isLong = a.type.isInteger() && a.type.width == 64;
  if (mode == Rounding::Nearest && isLong && type == kBF16) {
    // The IR's conversion goes through a double. Bits that one cannot hold make its last bit odd, to break a tie.
    constexpr int64_t kExcess = 0x7ff;
    return select(abs(a.to(kF64)) < 0x1p53, a, (a | ((a & kExcess) + kExcess)) & ~kExcess).to(type);
  }
  if (mode == Rounding::Nearest) return a.to(type);
  // Two roundings in one direction are one.
  Value wide = a.to(kF64);
  if (isLong) {
    const Value high = (a & ~uint64_t{UINT32_MAX}).to(kF64);
    wide = add(high, a.to(kU32).to(kF64), mode);
  }
  const Value nearest = wide.to(type);
  return type == kF64 ? wide : redirect(nearest, wide - nearest, mode);
}

Value leastNormal(Value like) {
  return like.like(std::ldexp(1, like.type == kF64 ? -1022 : like.type == kF16 ? -14 : -126));
}

Value flushSubnormal(Value a) {
  const Value zero = apply(Opcode::CopySign, a.like(0), a);
  return select(abs(a) < leastNormal(a), zero, a);
}

Clamp takeClamp(Instruction& instruction) {
  if (instruction.take("sat")) return [](Value a) { return min(max(a, 0), 1); };
  if (instruction.take("relu")) return [](Value a) { return select(isNan(a), a, max(a, 0)); };
  return [](Value a) { return a; };
}

}  // namespace rewarp::ptx
