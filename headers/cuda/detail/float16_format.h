// What half and bfloat16 need from the machine. The device computes in the IR's 16-bit types. The host may have
// neither, so it computes in double and rounds that, which is how the IR defines them.
#pragma once

#include "../cuda_runtime.h"
#include "bits.h"

#include <math.h>

#include <limits>

namespace __rewarp {

#ifdef __CUDA_ARCH__

template <class Native>
struct Float16Format {
  using Number = Native;

  __device__ static Number decode(unsigned short bits) { return __builtin_bit_cast(Number, bits); }
  __device__ static unsigned short encode(Number x) { return __builtin_bit_cast(unsigned short, x); }
  template <class Float>
  __device__ static unsigned short encode(Float x) {
    return encode(__rewarp_fconvert<Number>(x));
  }
  __device__ static float widen(unsigned short bits) { return __rewarp_fconvert<float>(decode(bits)); }

  __device__ static Number add(Number a, Number b) { return __rewarp_fadd(a, b); }
  __device__ static Number subtract(Number a, Number b) { return __rewarp_fsub(a, b); }
  __device__ static Number multiply(Number a, Number b) { return __rewarp_fmul(a, b); }
  __device__ static Number divide(Number a, Number b) { return __rewarp_fdiv(a, b); }
  __device__ static Number multiplyAdd(Number a, Number b, Number c) { return __rewarp_fma(a, b, c); }
  __device__ static Number least(Number a, Number b) { return __rewarp_fmin(a, b); }
  __device__ static Number greatest(Number a, Number b) { return __rewarp_fmax(a, b); }
};

using HalfFormat = Float16Format<_Float16>;
using Bfloat16Format = Float16Format<__bf16>;

template <class Integer>
__device__ Integer truncateToWord(float x) {
  return std::is_signed<Integer>::value ? __rewarp_ftos<Integer>(x) : __rewarp_ftou<Integer>(x);
}

#else

template <int kFractionBits>
struct Float16Format {
  using Number = double;
  static constexpr int kBias = (1 << (14 - kFractionBits)) - 1, kOne = 1 << kFractionBits, kInfinity = 0x8000 - kOne;

  __host__ __device__ static double decode(unsigned short bits) {
    int magnitude = bits & 0x7fff, field = magnitude < kOne ? 1 : magnitude >> kFractionBits;
    double x = ldexp(double(magnitude - (field - 1) * kOne), field - kBias - kFractionBits);
    if (magnitude >= kInfinity) x = magnitude == kInfinity ? INFINITY : NAN;
    return bits >> 15 ? -x : x;
  }

  // A fraction that rounds up carries into the exponent, and from the greatest exponent into infinity.
  __host__ __device__ static unsigned short encode(double x) {
    if (x != x) return 0x7fff;
    int sign = signbit(x) ? 0x8000 : 0, exponent = ilogb(fmax(fabs(x), ldexp(1.0, 1 - kBias)));
    if (exponent > kBias) return sign | kInfinity;
    return sign | ((exponent + kBias - 1) * kOne + int(rint(ldexp(fabs(x), kFractionBits - exponent))));
  }

  __host__ __device__ static float widen(unsigned short bits) { return float(decode(bits)); }

  __host__ __device__ static double add(double a, double b) { return a + b; }
  __host__ __device__ static double subtract(double a, double b) { return a - b; }
  __host__ __device__ static double multiply(double a, double b) { return a * b; }
  __host__ __device__ static double divide(double a, double b) { return a / b; }
  __host__ __device__ static double multiplyAdd(double a, double b, double c) { return a * b + c; }
  __host__ __device__ static double least(double a, double b) {
    return a == b && signbit(a) ? a : a == b ? b : fmin(a, b);
  }
  __host__ __device__ static double greatest(double a, double b) { return -least(-a, -b); }
};

using HalfFormat = Float16Format<10>;
using Bfloat16Format = Float16Format<7>;

template <class Integer>
__host__ __device__ Integer truncateToWord(float x) {
  using Limits = std::numeric_limits<Integer>;
  if (x != x) return sizeof(Integer) == 8 ? Integer(1ull << 63) : 0;
  return x <= float(Limits::min()) ? Limits::min() : x >= float(Limits::max()) ? Limits::max() : Integer(x);
}

#endif

template <class Format, Rounding kMode, class Float>
__host__ __device__ unsigned short encode(Float x) {
  unsigned short nearest = Format::encode(x);
  if (kMode == Rounding::_rn) return nearest;
  return redirect<kMode>(nearest, x > Format::widen(nearest), x < Format::widen(nearest));
}

/// Rounds, then saturates. NaN gives 0, or the top bit alone of a 64-bit integer.
template <class Integer, Rounding kMode>
__host__ __device__ Integer toInteger(float x) {
  x = kMode == Rounding::_rn ? rintf(x) : kMode == Rounding::_ru ? ceilf(x) : kMode == Rounding::_rd ? floorf(x) : x;
  if (sizeof(Integer) >= 4)
    return truncateToWord<typename std::conditional<sizeof(Integer) >= 4, Integer, int>::type>(x);
  constexpr int kLow = int(std::numeric_limits<Integer>::min()), kHigh = int(std::numeric_limits<Integer>::max());
  int word = truncateToWord<int>(x);
  return Integer(word < kLow ? kLow : word > kHigh ? kHigh : word);
}

}  // namespace __rewarp
