// Bessel functions, computed in double. The formulas are those of Abramowitz and Stegun, chapter 9.
#pragma once

#include "libc.h"

namespace __rewarp {

/// Beyond this argument, the asymptotic series reach double precision in kHankelTerms terms.
constexpr double kHankelThreshold = 25;
constexpr int kHankelTerms = 24;

struct BesselValues {
  double j[2], y[2];  ///< Of orders 0 and 1.
  double jn;          ///< Of the order asked for; only from besselByRatios.
};

/// Miller's backward recurrence, on the ratios J(k) / J(k - 1) so that nothing overflows. The sum that normalises J
/// and Neumann's series for Y gather along the way, by Horner's rule.
__device__ inline BesselValues besselByRatios(int order, double x) {
  double reach = fmax(double(order), x), ratio = 0, product = 1, unity = 0, even = 0, odd = 0;
  for (int k = int(reach + 20 + sqrt(60 * reach)); k > 0; --k) {
    double denominator = 2.0 * k - x * ratio, half = k / 2, sign = k & 2 ? -1 : 1;
    ratio = x / (denominator == 0 ? 0x1p-53 : denominator);
    product *= k <= order ? ratio : 1;
    unity = ratio * (unity + (k % 2 == 0 ? 2 : 0));
    even = ratio * (even + (k % 2 == 0 ? 2 * sign / half : 0));
    odd = ratio * (odd + (k % 2 == 1 && k > 1 ? sign * k / (half * (half + 1)) : 0));
  }
  constexpr double kEulerGamma = 0.5772156649015329;
  double j0 = 1 / (1 + unity), factor = M_2_PI * j0, logarithm = log(x) + (kEulerGamma - M_LN2);
  return {
      {j0, j0 * ratio}, {factor * (logarithm - even), factor * ((logarithm - 1) * ratio - 1 / x - odd)}, j0 * product};
}

__device__ inline double hankelFactor(int order, int k, double x) {
  return (4.0 * order * order - (2 * k - 1) * (2 * k - 1)) / (8.0 * k) / x;
}

__device__ inline BesselValues besselByHankel(double x) {
  BesselValues values = {};
  if (x == INFINITY) return values;
  double amplitude = M_2_SQRTPI / 2 / sqrt(x), plus = cos(x) + sin(x), minus = sin(x) - cos(x);
  for (int order = 0; order < 2; ++order) {
    double p = 1, q = 0, term = 1;
    for (int k = 1; k < kHankelTerms; k += 2) {
      q += term *= hankelFactor(order, k, x);
      p += term *= -hankelFactor(order, k + 1, x);
    }
    double cosine = order == 0 ? plus : minus, sine = order == 0 ? minus : -plus;
    values.j[order] = amplitude * (p * cosine - q * sine);
    values.y[order] = amplitude * (p * sine + q * cosine);
  }
  return values;
}

/// The forward recurrence is stable for Y, and for J while the order is below x.
__device__ inline double raiseOrder(const double (&first)[2], int order, double x) {
  double previous = first[0], current = first[1];
  for (int k = 1; k < order && !isinf(current); ++k) {
    double next = 2.0 * k / x * current - previous;
    previous = current;
    current = next;
  }
  return order == 0 ? previous : current;
}

__device__ inline double besselJ(int order, double x) {
  if (order < 0 || x != x) return NAN;
  double a = fabs(x);
  double value =
      a > kHankelThreshold && order < a ? raiseOrder(besselByHankel(a).j, order, a) : besselByRatios(order, a).jn;
  return order % 2 == 1 && signbit(x) ? -value : value;
}

__device__ inline double besselY(int order, double x) {
  if (order < 0 || !(x >= 0)) return NAN;
  if (x == 0) return -INFINITY;
  return raiseOrder((x > kHankelThreshold ? besselByHankel(x) : besselByRatios(0, x)).y, order, x);
}

/// Of order 0 or 1.
__device__ inline double besselI(int order, double x) {
  double a = fabs(x), sum = 1;
  if (a <= kHankelThreshold) {
    for (int k = 45; k > 0; --k) sum = 1 + sum * (a / 2) * (a / 2) / (k * (k + order));
    return order == 0 ? sum : sum * x / 2;
  }
  for (int k = kHankelTerms; k > 0; --k) sum = 1 - sum * hankelFactor(order, k, a);
  double root = exp(a / 2), value = root == INFINITY ? root : root * (sum / sqrt(2 * M_PI * a)) * root;
  return order == 0 ? value : copysign(value, x);
}

}  // namespace __rewarp

#define __REWARP_BESSEL(Float, suffix)                                                       \
  __device__ inline Float j0##suffix(Float x) { return __rewarp::besselJ(0, x); }            \
  __device__ inline Float j1##suffix(Float x) { return __rewarp::besselJ(1, x); }            \
  __device__ inline Float jn##suffix(int n, Float x) { return __rewarp::besselJ(n, x); }     \
  __device__ inline Float y0##suffix(Float x) { return __rewarp::besselY(0, x); }            \
  __device__ inline Float y1##suffix(Float x) { return __rewarp::besselY(1, x); }            \
  __device__ inline Float yn##suffix(int n, Float x) { return __rewarp::besselY(n, x); }     \
  __device__ inline Float cyl_bessel_i0##suffix(Float x) { return __rewarp::besselI(0, x); } \
  __device__ inline Float cyl_bessel_i1##suffix(Float x) { return __rewarp::besselI(1, x); }

__REWARP_BESSEL(float, f)
__REWARP_BESSEL(float, )
__REWARP_BESSEL(double, )
#undef __REWARP_BESSEL
