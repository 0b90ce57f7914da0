#pragma once

#include "real.cuh"

/// Arithmetic on unevaluated sums, which have nearly twice the precision. `low` means nothing if `high` is not finite.
namespace maths {

template <typename T>
struct Pair {
  T high, low;
};

/// Exact if `large` is 0, or its exponent is at least that of `small`.
template <typename T>
__device__ Pair<T> orderedSum(T large, T small) {
  const T sum = large + small;
  return {sum, small - (sum - large)};
}

template <typename T>
__device__ Pair<T> exactSum(T a, T b) {
  const T sum = a + b, partOfB = sum - a;
  return {sum, (a - (sum - partOfB)) + (b - partOfB)};
}

/// Halves whose products are exact, but for that of two low halves of doubles. Unlike Veltkamp's, it never overflows.
template <typename T>
__device__ Pair<T> split(T x) {
  const T high = fromBits<T>(toBits(x) & ~Bits<T>(0) << (kFractionBits<T> / 2 + 1));
  return {high, x - high};
}

template <typename T>
__device__ Pair<T> product(T a, T b) {
  const T rounded = a * b;
  if constexpr (kHasFma) {
    return {rounded, mulAdd(a, b, -rounded)};
  } else {
    const Pair<T> x = split(a), y = split(b);
    return {rounded, x.high * y.high - rounded + x.high * y.low + x.low * y.high + x.low * y.low};
  }
}

template <typename T>
__device__ Pair<T> operator-(Pair<T> a) {
  return {-a.high, -a.low};
}

template <typename T>
__device__ Pair<T> operator+(Pair<T> a, T b) {
  const Pair<T> sum = exactSum(a.high, b);
  return {sum.high, sum.low + a.low};
}

template <typename T>
__device__ Pair<T> operator+(Pair<T> a, Pair<T> b) {
  return Pair<T>{a.high, a.low + b.low} + b.high;
}

template <typename T>
__device__ Pair<T> operator*(Pair<T> a, T b) {
  const Pair<T> main = product(a.high, b);
  return {main.high, mulAdd(a.low, b, main.low)};
}

template <typename T>
__device__ Pair<T> operator*(Pair<T> a, Pair<T> b) {
  const Pair<T> main = a * b.high;
  return {main.high, mulAdd(a.high, b.low, main.low)};
}

template <typename T>
__device__ Pair<T> operator/(T a, Pair<T> b) {
  const T inverse = 1 / b.high, quotient = a * inverse;
  const Pair<T> back = b * quotient;
  return {quotient, (a - back.high - back.low) * inverse};
}

}  // namespace maths
