#pragma once

#include "exponential.cuh"

namespace maths {

/// For a magnitude up to 1.
template <typename T>
__device__ T erfNearZero(T x) {
  return mulAdd(x, erfSeries(x * x), x);
}

template <typename T>
__device__ T erf(T x) {
  const T a = abs(x);
  if (a < 1) return erfNearZero(x);
  // erfc is small here, so its logarithm needs few bits. From the limit on, the result is 1.
  const T logarithm = log2ErfcSeries(atMost(a, T(kIsFloat<T> ? 4 : 6)) - 1);
  const Whole<T> k = roundProduct(logarithm, T(1));
  const T r = logarithm - k.real;
  return copySign(mulAdd(mulAdd(r, exp2Series(r), T(1)), -powerOfTwo<T>(k.integer), T(1)), x);
}

template <typename T>
__device__ T erfc(T x) {
  if (abs(x) < T(0.5)) return 1 - erfNearZero(x);
  // From the limit on, erfc is 0. (1 + 2 a) e^(a^2) erfc(a) stays near 1, and is smooth in t.
  const T a = atMost(abs(x), T(kIsFloat<T> ? 10.25 : 27.5));
  const T t = (a - 3) / (a + 3);
  const auto [gaussian, exponent] = scaledExp(-product(a, a));
  const Pair<T> ratio = gaussian / exactSum(T(1), 2 * a);
  const T excess = erfcSeries(t);
  const T tail = valueOf<T>({ratio.high + mulAdd(ratio.high, excess, mulAdd(ratio.low, excess, ratio.low)), exponent});
  return select(x < 0, 2 - tail, tail);
}

}  // namespace maths
