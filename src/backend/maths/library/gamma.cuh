#pragma once

#include "exponential.cuh"
#include "logarithm.cuh"

namespace maths {

template <typename T>
__device__ Pair<T> preciseLog(Pair<T> x) {
  const Pair<T> logarithm = preciseLog(abs(x.high));
  return {logarithm.high, logarithm.low + x.low / x.high};
}

/// Stirling's series for ln gamma(y), from 8 on: (y - 1/2) (ln y - 1) + (ln(2 pi) - 1) / 2 + 1 / (12 y) + ...
template <typename T>
__device__ Pair<T> stirling(Pair<T> y) {
  using C = Constants<T>;
  const Pair<T> inverse = T(1) / y;
  const T w = inverse.high * inverse.high;
  const Pair<T> series = inverse * orderedSum(C::kTwelfth, mulAdd(w, stirlingSeries(w), C::kTwelfthLow));
  return (y + T(-0.5)) * (preciseLog(y) + T(-1)) + (Pair<T>{C::kStirling, C::kStirlingLow} + series);
}

template <typename T>
struct LogGamma {
  Pair<T> ofMagnitude;  ///< Infinite at a pole, and at either infinity.
  T sign;
};

template <typename T>
__device__ LogGamma<T> logGamma(T x) {
  // The recurrence is more precise than reflection, and so covers the zeros that a negative argument can come near.
  const bool reflects = x < -20;
  Pair<T> y{x, 0}, divisor{1, 0};
  if (reflects) {
    // gamma(x) = 1 / (gamma(-x) (-x) sin(pi x) / pi).
    const T whole = __rewarp_rint(x), d = x - whole;
    y.high = -x;
    divisor = orderedSum(d, d * d * d * sinPiSeries(d * d)) * select(isWhole(whole * T(0.5)), -x, x);
  } else {
    // gamma(x) = gamma(x + n) / (x (x + 1) ... (x + n - 1)).
    for (T n = 1; y.high < 8; n += 1) {
      divisor = divisor * y;
      y = exactSum(x, n);
    }
  }
  const Pair<T> large = stirling(y);
  const T direction = select(reflects, T(-1), T(1));
  const Pair<T> sum = Pair<T>{direction * large.high, direction * large.low} + -preciseLog(divisor);
  const Pair<T> result = exactSum(sum.high, sum.low);
  // Overflow and poles leave a NaN in the low parts, and so in the result.
  const T high = select((result.high != result.high) & (x == x), kInfinity<T>, result.high);
  return {{high, result.low}, divisor.high};
}

template <typename T>
__device__ T lgamma(T x) {
  // Next to its zeros, the result needs more bits than the difference of two logarithms has. The sum turns -0 into 0.
  if (abs(x - 1) < T(0.125)) return mulAdd(x - 1, lgammaNearOne(x - 1), T(0));
  if (abs(x - 2) < T(0.125)) return (x - 2) * lgammaNearTwo(x - 2);
  return logGamma(x).ofMagnitude.high;
}

template <typename T>
__device__ T tgamma(T x) {
  const auto [ofMagnitude, sign] = logGamma(x);
  const T value = copySign(valueOf(scaledExp(ofMagnitude)), sign);
  return select((x < 0) & isWhole(x), kNan<T>, value);
}

}  // namespace maths
