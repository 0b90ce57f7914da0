#pragma once

#include "coefficients.cuh"

namespace maths {

/// `count` pi / 2 - `angle`, for a count of 1 or 2.
template <typename T>
__device__ T rightAnglesLess(int count, T angle) {
  using C = Constants<T>;
  return count * C::kHalfPi - (angle - count * C::kHalfPiLow);
}

/// asin(a) for a magnitude up to 1/2, and above that acos(a) / 2, which is asin(sqrt((1 - a) / 2)).
template <typename T>
__device__ T smallArc(T a) {
  const bool isLarge = a > T(0.5);
  const T z = select(isLarge, mulAdd(a, T(-0.5), T(0.5)), a * a), s = select(isLarge, sqrt(z), a);
  return mulAdd(s * z, asinSeries(z), s);
}

template <typename T>
__device__ T asin(T x) {
  const T arc = smallArc(abs(x));
  return copySign(select(abs(x) > T(0.5), rightAnglesLess(1, 2 * arc), arc), x);
}

template <typename T>
__device__ T acos(T x) {
  const T arc = smallArc(abs(x));
  const T nearAxis = select(x > 0, 2 * arc, rightAnglesLess(2, 2 * arc));
  return select(abs(x) > T(0.5), nearAxis, rightAnglesLess(1, copySign(arc, x)));
}

/// For t from 0 to 1.
template <typename T>
__device__ T atanOfFraction(T t) {
  const T z = t * t;
  return mulAdd(t * z, atanSeries(z), t);
}

template <typename T>
__device__ T atan(T x) {
  const T a = abs(x), angle = atanOfFraction(select(a > 1, 1 / a, a));
  return copySign(select(a > 1, rightAnglesLess(1, angle), angle), x);
}

template <typename T>
__device__ T atan2(T y, T x) {
  const T rise = abs(y), run = abs(x);
  const bool isSteep = rise > run;
  // Two zeros are on the axis, and two infinities on the diagonal.
  const T slope =
      select(rise == run, select(rise == 0, T(0), T(1)), select(isSteep, run, rise) / select(isSteep, rise, run));
  const T angle = atanOfFraction(slope);
  const T fromHorizontal = select(hasSignBit(x), rightAnglesLess(2, angle), angle);
  return copySign(select(isSteep, rightAnglesLess(1, copySign(angle, x)), fromHorizontal), y);
}

}  // namespace maths
