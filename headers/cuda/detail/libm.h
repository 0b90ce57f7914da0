// Device overloads of C's maths library. They precede <cmath>, whose using-declarations then carry them into std.
// Classification (isnan, signbit and so on) needs none: libstdc++'s is constexpr, so it serves the device as it is.
#pragma once

#include "bits.h"
#include "ops.h"

namespace __rewarp {

/// `Result`, if every argument is a number. Integers and mixed arguments compute in double, as in C++.
template <class Result, class First, class Second = int, class Third = int>
using IfNumbers = EnableIf<__is_arithmetic(First) && __is_arithmetic(Second) && __is_arithmetic(Third), Result>;

template <class Float>
__device__ bool isFiniteNonzero(Float x) {
  return x != 0 && __rewarp_fabs(x) < Float(__builtin_inf());
}

/// The floor of the logarithm of a finite, nonzero number.
template <class Float>
__device__ int exponentOf(Float x) {
  constexpr int kFraction = Format<Float>::kFractionBits, kBias = Format<Float>::kBias;
  Float magnitude = __rewarp_fabs(x);
  int lift = magnitude < powerOfTwo<Float>(1 - kBias) ? kFraction : 0;
  return int(bitsOf(magnitude * powerOfTwo<Float>(lift)) >> kFraction) - kBias - lift;
}

__device__ inline int clamped(long n, int low, int high) { return int(n < low ? low : n > high ? high : n); }

/// x * 2^n, rounded once. The odd part of the factor goes first: a product that is subnormal before the last step ends
/// as zero anyway.
template <class Float>
__device__ Float scale(Float x, long n) {
  constexpr int kHigh = Format<Float>::kBias, kLow = 1 - kHigh;
  int total = clamped(n, 3 * kLow, 3 * kHigh);
  int last = clamped(total, kLow, kHigh), middle = clamped(total - last, kLow, kHigh);
  Float partial = x * powerOfTwo<Float>(total - last - middle) * powerOfTwo<Float>(middle);
  return __rewarp_fmul(partial, powerOfTwo<Float>(last));
}

template <class Float>
__device__ Float splitExponent(Float x, int* exponent) {
  int n = isFiniteNonzero(x) ? exponentOf(x) + 1 : 0;
  *exponent = n;
  return scale(x, -n);
}

template <class Float>
__device__ Float splitWhole(Float x, Float* whole) {
  Float truncated = __rewarp_ftrunc(x);
  *whole = truncated;
  return __rewarp_copysign(x == truncated ? Float(0) : __rewarp_fsub(x, truncated), x);
}

template <class Float>
__device__ int integerExponent(Float x) {
  return isFiniteNonzero(x) ? exponentOf(x) : __rewarp_fabs(x) > 0 ? __INT_MAX__ : -__INT_MAX__ - 1;
}

template <class Float>
__device__ Float floatExponent(Float x) {
  return isFiniteNonzero(x) ? Float(exponentOf(x)) : x == 0 ? -Float(__builtin_inf()) : __rewarp_fabs(x);
}

template <class Float>
__device__ Float positiveDifference(Float x, Float y) {
  return x <= y ? Float(0) : __rewarp_fsub(x, y);
}

template <class Float>
__device__ Float neighbour(Float x, Float y) {
  Float from = x == 0 ? __rewarp_copysign(x, y) : x;
  bool outward = x == 0 || (x < y) == (x > 0);
  Float next = bitCast<Float>(outward ? bitsOf(from) + 1 : bitsOf(from) - 1);
  return x != x || y != y ? x + y : x == y ? y : next;
}

/// Gives the quotient's sign and its three lowest bits, which casting out multiples of 8y leaves as they were.
template <class Float>
__device__ Float remainderAndQuotient(Float x, Float y, int* quotient) {
  Float divisor = __rewarp_fabs(y), reduced = __rewarp_fmod(__rewarp_fabs(x), 8 * divisor);
  Float whole = reduced / divisor - __rewarp_remainder(reduced, divisor) / divisor;
  int low = __rewarp_ftos<int>(__rewarp_rint(whole)) & 7;
  *quotient = (x < 0) == (y < 0) ? low : -low;
  return __rewarp_remainder(x, y);
}

}  // namespace __rewarp

// Each function has C's float form, overloads for float and double, and one for any other number.
#define __REWARP_ONE(name, FloatResult, DoubleResult, body)             \
  __device__ inline FloatResult name##f(float x) { return body; }       \
  __device__ inline FloatResult name(float x) { return body; }          \
  __device__ inline DoubleResult name(double x) { return body; }        \
  template <class Number>                                               \
  __device__ __rewarp::IfNumbers<DoubleResult, Number> name(Number x) { \
    return name(double(x));                                             \
  }

#define __REWARP_TWO(name, function)                                              \
  __device__ inline float name##f(float x, float y) { return function(x, y); }    \
  __device__ inline float name(float x, float y) { return function(x, y); }       \
  __device__ inline double name(double x, double y) { return function(x, y); }    \
  template <class First, class Second>                                            \
  __device__ __rewarp::IfNumbers<double, First, Second> name(First x, Second y) { \
    return function(double(x), double(y));                                        \
  }

#define __REWARP_WITH(name, Extra, function)                                   \
  __device__ inline float name##f(float x, Extra n) { return function(x, n); } \
  __device__ inline float name(float x, Extra n) { return function(x, n); }    \
  __device__ inline double name(double x, Extra n) { return function(x, n); }  \
  template <class Number>                                                      \
  __device__ __rewarp::IfNumbers<double, Number> name(Number x, Extra n) {     \
    return function(double(x), n);                                             \
  }

#define __REWARP_UNARY_OP(name) __REWARP_ONE(name, float, double, __rewarp_##name(x))
#define __REWARP_BINARY_OP(name) __REWARP_TWO(name, __rewarp_##name)

__REWARP_UNARY_MATHS(__REWARP_UNARY_OP)
__REWARP_BINARY_MATHS(__REWARP_BINARY_OP)
__REWARP_ONE(trunc, float, double, __rewarp_ftrunc(x))
__REWARP_ONE(nearbyint, float, double, __rewarp_rint(x))
__REWARP_ONE(lrint, long, long, __rewarp_ftos<long>(__rewarp_rint(x)))
__REWARP_ONE(lround, long, long, __rewarp_ftos<long>(__rewarp_round(x)))
__REWARP_ONE(llrint, long long, long long, __rewarp_ftos<long long>(__rewarp_rint(x)))
__REWARP_ONE(llround, long long, long long, __rewarp_ftos<long long>(__rewarp_round(x)))
__REWARP_ONE(logb, float, double, __rewarp::floatExponent(x))
__REWARP_ONE(ilogb, int, int, __rewarp::integerExponent(x))
__REWARP_TWO(fdim, __rewarp::positiveDifference)
__REWARP_TWO(nextafter, __rewarp::neighbour)
__REWARP_WITH(ldexp, int, __rewarp::scale)
__REWARP_WITH(scalbn, int, __rewarp::scale)
__REWARP_WITH(scalbln, long, __rewarp::scale)
__REWARP_WITH(frexp, int*, __rewarp::splitExponent)

#undef __REWARP_ONE
#undef __REWARP_TWO
#undef __REWARP_WITH
#undef __REWARP_UNARY_OP
#undef __REWARP_BINARY_OP

#define __REWARP_IRREGULAR(Float, suffix)                                                                              \
  __device__ inline Float fma##suffix(Float x, Float y, Float z) { return __rewarp_fma(x, y, z); }                     \
  __device__ inline Float modf##suffix(Float x, Float* whole) { return __rewarp::splitWhole(x, whole); }               \
  __device__ inline Float remquo##suffix(Float x, Float y, int* n) { return __rewarp::remainderAndQuotient(x, y, n); } \
  __device__ inline void sincos##suffix(Float x, Float* sine, Float* cosine) { *sine = sin(x), *cosine = cos(x); }

__REWARP_IRREGULAR(float, f)
__REWARP_IRREGULAR(float, )
__REWARP_IRREGULAR(double, )
#undef __REWARP_IRREGULAR

template <class First, class Second, class Third>
__device__ __rewarp::IfNumbers<double, First, Second, Third> fma(First x, Second y, Third z) {
  return fma(double(x), double(y), double(z));
}

__device__ inline float nanf(const char*) { return __builtin_nanf(""); }
__device__ inline double nan(const char*) { return __builtin_nan(""); }

// The lowest integer is its own absolute value.
__device__ inline int abs(int n) { return n < 0 ? 0u - n : n; }
__device__ inline long abs(long n) { return n < 0 ? 0ul - n : n; }
__device__ inline long long abs(long long n) { return n < 0 ? 0ull - n : n; }
__device__ inline long labs(long n) { return abs(n); }
__device__ inline long long llabs(long long n) { return abs(n); }
__device__ inline float abs(float x) { return fabs(x); }
__device__ inline double abs(double x) { return fabs(x); }
