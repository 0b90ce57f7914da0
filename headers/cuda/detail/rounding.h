// Arithmetic with a stated rounding. The IR rounds only to nearest, so each operation finds on which side of that
// result the exact one lies, by an error term that is itself exact.
#pragma once

#include "bits.h"
#include "libc.h"
#include "ops.h"

namespace __rewarp {

/// `error` has the sign of the exact value less `nearest`, and is zero or NaN if they are the same.
template <Rounding kMode, class Float, class Error>
__device__ Float corrected(Float nearest, Error error) {
  return bitCast<Float>(redirect<kMode>(bitsOf(nearest), error > 0, error < 0));
}

template <Rounding kMode>
__device__ float narrow(double x) {
  return kMode == Rounding::_rn ? float(x) : corrected<kMode>(float(x), __rewarp_fsub(x, double(float(x))));
}

/// a + b - sum, where sum is a + b rounded to nearest. It is infinite, with the right sign, if the sum overflows.
template <class Float>
__device__ Float errorOfSum(Float a, Float b, Float sum) {
  bool ordered = fabs(a) >= fabs(b);
  return __rewarp_fsub(ordered ? b : a, __rewarp_fsub(sum, ordered ? a : b));
}

template <Rounding kMode, class Float>
__device__ Float add(Float a, Float b) {
  if (kMode == Rounding::_rn) return __rewarp_fadd(a, b);
  // Rounding down is rounding up in a mirror, which also gives x - x its negative zero.
  if (kMode == Rounding::_rd) return -add<Rounding::_ru>(-a, -b);
  Float sum = __rewarp_fadd(a, b);
  return corrected<kMode>(sum, errorOfSum(a, b, sum));
}

/// A number with the sign of a * b + c - near, for a `near` that is close to a * b + c. Scaling the product to about 1
/// keeps its low half from underflowing.
template <class Float>
__device__ Float residual(Float a, Float b, Float c, Float near) {
  if (!isFiniteNonzero(a) || !isFiniteNonzero(b) || !isfinite(c)) return __rewarp_fsub(__rewarp_fma(a, b, c), near);
  if (isinf(near)) return -near;
  constexpr int kFar = 2 * Format<Float>::kFractionBits + 6;
  int exponent = exponentOf(a) + exponentOf(b), gap = c == 0 ? 0 : exponentOf(c) - exponent;
  a = scale(a, -exponentOf(a));
  b = scale(b, -exponentOf(b));
  if (gap > kFar) return a * b;
  // An addend far below the product's last bit counts by its sign alone.
  c = gap < -kFar ? copysign(powerOfTwo<Float>(-kFar), c) : scale(c, -exponent);
  // Boldo and Muller's exact error of a fused multiply-add.
  Float high = __rewarp_fmul(a, b), low = __rewarp_fma(a, b, -high);
  Float tail = __rewarp_fadd(c, low), head = __rewarp_fadd(high, tail);
  return (head - scale(near, -exponent)) + errorOfSum(high, tail, head) + errorOfSum(c, low, tail);
}

template <Rounding kMode, class Float>
__device__ Float multiplyAdd(Float a, Float b, Float c) {
  if (kMode == Rounding::_rn) return __rewarp_fma(a, b, c);
  if (kMode == Rounding::_rd) return -multiplyAdd<Rounding::_ru>(-a, b, -c);
  Float nearest = __rewarp_fma(a, b, c);
  return corrected<kMode>(nearest, residual(a, b, c, nearest));
}

/// Whether a * b < c exactly, unless both are zeros of different signs. A difference too small to hold rounds to a zero
/// that keeps its sign, while that of equals is +0.
template <class Float>
__device__ bool isProductBelow(Float a, Float b, Float c) {
  Float difference = __rewarp_fma(a, b, -c);
  return (difference <= 0) & (bitsOf(difference) != 0);
}

/// `nearest` rounded as asked, where the exact value lies on the same side of it as a * b does of c.
template <Rounding kMode, class Float>
__device__ Float correctedByProduct(Float nearest, Float a, Float b, Float c) {
  if (kMode == Rounding::_rn) return nearest;
  return bitCast<Float>(redirect<kMode>(bitsOf(nearest), isProductBelow(-a, b, -c), isProductBelow(a, b, c)));
}

template <Rounding kMode, class Float>
__device__ Float multiply(Float a, Float b) {
  Float product = __rewarp_fmul(a, b);
  return correctedByProduct<kMode>(product, a, b, product);
}

template <Rounding kMode, class Float>
__device__ Float divide(Float a, Float b) {
  Float quotient = __rewarp_fdiv(a, b);
  return correctedByProduct<kMode>(quotient, -quotient, fabs(b), __rewarp_fmul(a, copysign(Float(1), -b)));
}

template <Rounding kMode, class Float>
__device__ Float squareRoot(Float x) {
  Float root = sqrt(x);
  return correctedByProduct<kMode>(root, -root, root, -fabs(x));
}

}  // namespace __rewarp

#define __REWARP_ARITHMETIC(prefix, fused, Float, mode)                                                             \
  __device__ inline Float prefix##add##mode(Float a, Float b) {                                                     \
    return __rewarp::add<__rewarp::Rounding::mode>(a, b);                                                           \
  }                                                                                                                 \
  __device__ inline Float prefix##sub##mode(Float a, Float b) {                                                     \
    return __rewarp::add<__rewarp::Rounding::mode>(a, -b);                                                          \
  }                                                                                                                 \
  __device__ inline Float prefix##mul##mode(Float a, Float b) {                                                     \
    return __rewarp::multiply<__rewarp::Rounding::mode>(a, b);                                                      \
  }                                                                                                                 \
  __device__ inline Float prefix##div##mode(Float a, Float b) {                                                     \
    return __rewarp::divide<__rewarp::Rounding::mode>(a, b);                                                        \
  }                                                                                                                 \
  __device__ inline Float prefix##rcp##mode(Float x) { return prefix##div##mode(1, x); }                            \
  __device__ inline Float prefix##sqrt##mode(Float x) { return __rewarp::squareRoot<__rewarp::Rounding::mode>(x); } \
  __device__ inline Float fused##mode(Float a, Float b, Float c) {                                                  \
    return __rewarp::multiplyAdd<__rewarp::Rounding::mode>(a, b, c);                                                \
  }

#define __REWARP_BOTH_WIDTHS(mode)              \
  __REWARP_ARITHMETIC(__f, __fmaf, float, mode) \
  __REWARP_ARITHMETIC(__d, __fma, double, mode) \
  __device__ inline float __fmaf_ieee##mode(float a, float b, float c) { return __fmaf##mode(a, b, c); }

__REWARP_EACH_ROUNDING(__REWARP_BOTH_WIDTHS)
#undef __REWARP_ARITHMETIC
#undef __REWARP_BOTH_WIDTHS

__device__ inline float __frsqrt_rn(float x) { return float(1 / sqrt(double(x))); }
