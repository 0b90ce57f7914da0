// The representation of floating-point numbers, and the four directions in which they are rounded.
#pragma once

#include <type_traits>

#include "../host_defines.h"

namespace __rewarp {

template <class To, class From>
__host__ __device__ constexpr To bitCast(From value) {
  return __builtin_bit_cast(To, value);
}

template <bool kCondition, class Result>
using EnableIf = typename std::enable_if<kCondition, Result>::type;

template <class Float>
struct Format;

template <>
struct Format<float> {
  using Bits = unsigned;
  static constexpr int kFractionBits = 23, kBias = 127;
};

template <>
struct Format<double> {
  using Bits = unsigned long long;
  static constexpr int kFractionBits = 52, kBias = 1023;
};

template <class Float>
__host__ __device__ constexpr typename Format<Float>::Bits bitsOf(Float x) {
  return bitCast<typename Format<Float>::Bits>(x);
}

/// The exponent must be that of a normal number.
template <class Float>
__host__ __device__ constexpr Float powerOfTwo(int exponent) {
  return bitCast<Float>(typename Format<Float>::Bits(exponent + Format<Float>::kBias) << Format<Float>::kFractionBits);
}

/// Named as the suffixes of intrinsics are: to nearest even, towards zero, up and down.
enum class Rounding { _rn, _rz, _ru, _rd };

#define __REWARP_EACH_ROUNDING(apply) apply(_rn) apply(_rz) apply(_ru) apply(_rd)

/// Turns the bits of a result that was rounded to nearest into those of the result rounded as asked, given whether
/// the exact value lies above or below it.
template <Rounding kMode, class Bits>
__host__ __device__ Bits redirect(Bits nearest, bool above, bool below) {
  if (kMode == Rounding::_rn) return nearest;
  bool negative = nearest >> (8 * sizeof(Bits) - 1);
  Bits away = negative ? Bits(-1) : 1;
  if (kMode == Rounding::_ru) return Bits(nearest + above * away);
  if (kMode == Rounding::_rd) return Bits(nearest - below * away);
  return nearest - ((negative & above) | (!negative & below));
}

/// A double that rounds to any narrower format as the integer does: bits that do not fit make the last one odd.
template <class Integer>
__host__ __device__ double roundedToOdd(Integer n) {
  if (sizeof(Integer) < 8) return double(n);
  constexpr Integer kExcess = Integer(0x7ff);
  double nearest = double(n);
  return __builtin_fabs(nearest) < powerOfTwo<double>(53) ? nearest
                                                          : double((n | ((n & kExcess) + kExcess)) & ~kExcess);
}

}  // namespace __rewarp
