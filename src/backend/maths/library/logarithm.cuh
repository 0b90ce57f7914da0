#pragma once

#include "coefficients.cuh"

namespace maths {

/// ln(1 + f) - f, for 1 + f between sqrt(1/2) and sqrt(2).
template <typename T>
__device__ T logBeyondLinear(T f) {
  if constexpr (kIsFloat<T>) {
    return f * f * logSeries(f);
  } else {
    // One division saves a dozen terms: ln(1 + f) = 2 atanh(s), and 2 s = f - f^2 / 2 + s f^2 / 2.
    const T s = f / (2 + f), z = s * s, halfSquare = T(0.5) * f * f;
    return mulAdd(s, mulAdd(z, atanhSeries(z), halfSquare), -halfSquare);
  }
}

/// `ordinary` if x is positive and finite, and otherwise the logarithm of x in any base.
template <typename T>
__device__ T withLogEdges(T x, T ordinary) {
  return select(x > 0, select(x < kInfinity<T>, ordinary, x), select(x == 0, -kInfinity<T>, kNan<T>));
}

template <typename T>
__device__ T log(T x) {
  using C = Constants<T>;
  const auto [m, exponent] = decompose(x);
  const T f = m - 1, e = T(exponent);
  return withLogEdges(x, mulAdd(e, C::kLn2Head, f + mulAdd(e, C::kLn2Tail, logBeyondLinear(f))));
}

template <typename T>
__device__ T log2(T x) {
  using C = Constants<T>;
  const auto [m, exponent] = decompose(x);
  const T f = m - 1;
  return withLogEdges(x, mulAdd(f, C::kLog2E, logBeyondLinear(f) * C::kLog2E) + T(exponent));
}

template <typename T>
__device__ T log10(T x) {
  using C = Constants<T>;
  const auto [m, exponent] = decompose(x);
  const T f = m - 1, e = T(exponent);
  const Pair<T> linear = Pair<T>{C::kLog10E, C::kLog10ELow} * f;
  const Pair<T> sum = orderedSum(e * C::kLog10Of2Head, linear.high);
  const T rest = mulAdd(logBeyondLinear(f), C::kLog10E, mulAdd(e, C::kLog10Of2Tail, linear.low + sum.low));
  return withLogEdges(x, sum.high + rest);
}

/// ln(1 + x) + `doublings` ln 2.
template <typename T>
__device__ T logOfOnePlus(T x, int doublings = 0) {
  using C = Constants<T>;
  const T sum = 1 + x, lost = (x - (sum - 1)) / sum;
  const auto [m, exponent] = decomposeNormal(sum);
  const T f = m - 1, e = T(exponent + doublings);
  return withLogEdges(sum, mulAdd(e, C::kLn2Head, f + (logBeyondLinear(f) + mulAdd(e, C::kLn2Tail, lost))));
}

template <typename T>
__device__ T log1p(T x) {
  return copySign(logOfOnePlus(x), x);
}

/// ln x with about 11 bits more than the type has, for a positive and finite x.
template <typename T>
__device__ Pair<T> preciseLog(T x) {
  using C = Constants<T>;
  const auto [m, exponent] = decompose(x);
  const T f = m - 1, e = T(exponent);
  // ln m = 2 atanh(s) = 2 s + s^3 (2/3 + ...).
  const Pair<T> s = f / orderedSum(T(2), f);
  Pair<T> z = product(s.high, s.high);
  z.low = mulAdd(2 * s.high, s.low, z.low);
  const T beyond = mulAdd(z.high, preciseAtanhSeries(z.high), C::kTwoThirdsLow);
  const Pair<T> cubic = z * s * orderedSum(C::kTwoThirds, beyond);

  const Pair<T> linear = orderedSum(e * C::kLn2Head, 2 * s.high);
  const Pair<T> sum = orderedSum(linear.high, cubic.high);
  return orderedSum(sum.high, mulAdd(e, C::kLn2Tail, mulAdd(T(2), s.low, cubic.low) + linear.low + sum.low));
}

}  // namespace maths
