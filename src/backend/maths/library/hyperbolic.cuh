#pragma once

#include "exponential.cuh"
#include "logarithm.cuh"

namespace maths {

/// e^|x| / 2, which is finite for a little longer than e^|x|.
template <typename T>
__device__ T halfExp(T x) {
  const auto [significand, exponent] = scaledExp(atMost(abs(x), kExpLimit<T>));
  return valueOf<T>({significand, exponent - 1});
}

template <typename T>
__device__ T sinh(T x) {
  if (abs(x) < 1) return mulAdd(x * x * sinhSeries(x * x), x, x);
  const T half = halfExp(x);
  return copySign(half - T(0.25) / half, x);
}

template <typename T>
__device__ T cosh(T x) {
  const T half = halfExp(x);
  return half + T(0.25) / half;
}

/// t / (t + 2) for t = e^2|x| - 1, which does not cancel near zero.
template <typename T>
__device__ T tanh(T x) {
  const auto [r, exponent] = reduceByLn2(2 * atMost(abs(x), T(20)));
  const T power = powerOfTwo<T>(exponent);
  const T t = mulAdd(power, expm1NearZero(r), power - 1);
  return copySign(t / (t + 2), x);
}

/// From here on, asinh and acosh are ln(2 x), and 1 + x is x. The square of anything less is finite.
template <typename T>
constexpr T kAsymptotic = T(0x1p56);

template <typename T>
__device__ T asinh(T x) {
  const T a = abs(x);
  const bool isLarge = a > kAsymptotic<T>;
  const T aboveOne = a + a * a / (1 + sqrt(mulAdd(a, a, T(1))));
  return copySign(logOfOnePlus(select(isLarge, a, aboveOne), isLarge), x);
}

template <typename T>
__device__ T acosh(T x) {
  const T t = x - 1;
  const bool isLarge = x > kAsymptotic<T>;
  return select(t < 0, kNan<T>, logOfOnePlus(select(isLarge, x, t + sqrt(mulAdd(t, t, 2 * t))), isLarge));
}

template <typename T>
__device__ T atanh(T x) {
  const T a = abs(x);
  // Both are 2 a / (1 - a), but the first keeps the rounding of 1 - a out of the leading term.
  const T ratio = 2 * a / (1 - a);
  return copySign(T(0.5) * logOfOnePlus(select(a < T(0.5), mulAdd(a, ratio, 2 * a), ratio)), x);
}

}  // namespace maths
