#pragma once

#include "coefficients.cuh"

namespace maths {

/// Beyond this magnitude, e^x is 0 or overflows with room to spare.
template <typename T>
constexpr T kExpLimit = kIsFloat<T> ? 110 : 760;

template <typename T>
__device__ T clampMagnitude(T x, T limit) {
  return atLeast(atMost(x, limit), -limit);
}

/// x as `exponent` ln 2 + `rest`, where the rest is at most ln(2) / 2 in magnitude.
template <typename T>
struct ReducedByLn2 {
  T rest;
  int exponent;
};

template <typename T>
__device__ ReducedByLn2<T> reduceByLn2(T x) {
  using C = Constants<T>;
  const Whole<T> k = roundProduct(x, C::kLog2E);
  return {mulAdd(k.real, -C::kLn2Tail, mulAdd(k.real, -C::kLn2Head, x)), k.integer};
}

template <typename T>
__device__ T expm1NearZero(T r) {
  return mulAdd(r * r, expSeries(r), r);
}

template <typename T>
__device__ Scaled<T> scaledExp(T x) {
  const auto [r, exponent] = reduceByLn2(x);
  return {1 + expm1NearZero(r), exponent};
}

/// The error before the last rounding is below half an ulp, so a result that the type can hold is exact.
template <typename T>
__device__ Scaled<T> scaledExp(Pair<T> x) {
  using C = Constants<T>;
  const bool isBeyond = abs(x.high) > kExpLimit<T>;
  const T high = select(isBeyond, copySign(kExpLimit<T>, x.high), x.high), low = select(isBeyond, T(0), x.low);
  const Whole<T> k = roundProduct(high, C::kLog2E);
  const T head = mulAdd(k.real, -C::kLn2Head, high), tail = mulAdd(k.real, -C::kLn2Tail, low);
  const T r = head + tail;
  const Pair<T> linear = orderedSum(T(1), head);
  return {linear.high + mulAdd(r * r, expSeries(r), linear.low + tail), k.integer};
}

template <typename T>
__device__ T exp(T x) {
  return valueOf(scaledExp(clampMagnitude(x, kExpLimit<T>)));
}

template <typename T>
__device__ T exp2(T x) {
  x = clampMagnitude(x, T(kIsFloat<T> ? 160 : 1100));
  const Whole<T> k = roundProduct(x, T(1));
  const T r = x - k.real;
  return valueOf<T>({mulAdd(r, exp2Series(r), T(1)), k.integer});
}

template <typename T>
__device__ T exp10(T x) {
  using C = Constants<T>;
  return valueOf(scaledExp(Pair<T>{C::kLn10, C::kLn10Low} * x));
}

template <typename T>
__device__ T expm1(T x) {
  // Below the first limit the result is -1, and above the second it overflows.
  const auto [r, exponent] = reduceByLn2(atMost(atLeast(x, T(-40)), T(kIsFloat<T> ? 89 : 710)));
  // Half of the result is computed, as the whole power may overflow where the result does not.
  const T half = powerOfTwo<T>(exponent - 1);
  const T result = 2 * mulAdd(half, r * r * expSeries(r), mulAdd(half, r, half - T(0.5)));
  return select(abs(x) < T(0x1p-60), x, result);
}

}  // namespace maths
