// The type-casting intrinsics.
#pragma once

#include "bits.h"
#include "integer.h"
#include "ops.h"
#include "rounding.h"

__device__ inline int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
__device__ inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
__device__ inline float __int_as_float(int bits) { return __builtin_bit_cast(float, bits); }
__device__ inline float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
__device__ inline long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
__device__ inline double __longlong_as_double(long long bits) { return __builtin_bit_cast(double, bits); }
__device__ inline int __double2loint(double x) { return int(__double_as_longlong(x)); }
__device__ inline int __double2hiint(double x) { return int(__double_as_longlong(x) >> 32); }
__device__ inline double __hiloint2double(int high, int low) {
  return __longlong_as_double(__rewarp::joinWords(low, high));
}

__device__ inline double __int2double_rn(int n) { return n; }
__device__ inline double __uint2double_rn(unsigned n) { return n; }

namespace __rewarp {

template <Rounding kMode, class Float>
__device__ Float toWhole(Float x) {
  return kMode == Rounding::_rn ? rint(x) : kMode == Rounding::_ru ? ceil(x) : kMode == Rounding::_rd ? floor(x) : x;
}

template <Rounding kMode, class Integer>
__device__ float integerToFloat(Integer n) {
  return kMode == Rounding::_rn ? float(n) : narrow<kMode>(roundedToOdd(n));
}

/// Each half of the integer is exact as a double.
template <Rounding kMode, class Integer>
__device__ double integerToDouble(Integer n) {
  return kMode == Rounding::_rn || n == 0 ? double(n) : add<kMode>(double(n - unsigned(n)), double(unsigned(n)));
}

}  // namespace __rewarp

#define __REWARP_TO_INTEGER(name, Integer, op, mode)                    \
  __device__ inline Integer __float2##name##mode(float x) {             \
    return op<Integer>(__rewarp::toWhole<__rewarp::Rounding::mode>(x)); \
  }                                                                     \
  __device__ inline Integer __double2##name##mode(double x) {           \
    return op<Integer>(__rewarp::toWhole<__rewarp::Rounding::mode>(x)); \
  }                                                                     \
  __device__ inline float __##name##2float##mode(Integer n) {           \
    return __rewarp::integerToFloat<__rewarp::Rounding::mode>(n);       \
  }

#define __REWARP_CONVERSIONS(mode)                                    \
  __REWARP_TO_INTEGER(int, int, __rewarp_ftos, mode)                  \
  __REWARP_TO_INTEGER(uint, unsigned, __rewarp_ftou, mode)            \
  __REWARP_TO_INTEGER(ll, long long, __rewarp_ftos, mode)             \
  __REWARP_TO_INTEGER(ull, unsigned long long, __rewarp_ftou, mode)   \
  __device__ inline double __ll2double##mode(long long n) {           \
    return __rewarp::integerToDouble<__rewarp::Rounding::mode>(n);    \
  }                                                                   \
  __device__ inline double __ull2double##mode(unsigned long long n) { \
    return __rewarp::integerToDouble<__rewarp::Rounding::mode>(n);    \
  }                                                                   \
  __device__ inline float __double2float##mode(double x) { return __rewarp::narrow<__rewarp::Rounding::mode>(x); }

__REWARP_EACH_ROUNDING(__REWARP_CONVERSIONS)
#undef __REWARP_TO_INTEGER
#undef __REWARP_CONVERSIONS
