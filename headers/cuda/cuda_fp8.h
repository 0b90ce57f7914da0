// The 8-bit floats E4M3 and E5M2, alone and packed in twos and fours. They have conversions and no arithmetic.
#pragma once

#include "cuda_bf16.h"
#include "cuda_fp16.h"

#define __CUDA_FP8_TYPES_EXIST__

using __nv_fp8_storage_t = unsigned char;
using __nv_fp8x2_storage_t = unsigned short;
using __nv_fp8x4_storage_t = unsigned;

enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };
enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };

namespace __rewarp {

/// Rounds to nearest even. The bits after those of the greatest number are E5M2's infinity and E4M3's NaN.
template <class Float>
__host__ __device__ __nv_fp8_storage_t toFloat8(Float x, __nv_saturation_t saturation, __nv_fp8_interpretation_t kind) {
  using Wide = Format<Float>;
  using Bits = typename Wide::Bits;
  const int fractionBits = kind == __NV_E4M3 ? 3 : 2, bias = kind == __NV_E4M3 ? 7 : 15;
  const int dropped = Wide::kFractionBits - fractionBits;
  const Bits limit = (kind == __NV_E4M3 ? 0x7e : 0x7b) + (saturation == __NV_NOSAT);
  const Bits magnitude = bitsOf(x) << 1 >> 1, infinity = Bits(2 * Wide::kBias + 1) << Wide::kFractionBits;

  const Bits rebiased = magnitude - (Bits(Wide::kBias - bias) << Wide::kFractionBits);
  const Bits normal = (rebiased + (Bits(1) << (dropped - 1)) - 1 + (magnitude >> dropped & 1)) >> dropped;
  // The last place of this number is the least subnormal, so adding it rounds.
  const Float anchor = powerOfTwo<Float>(dropped + 1 - bias);
  const Bits subnormal = bitsOf(bitCast<Float>(magnitude) + anchor) - bitsOf(anchor);

  const Bits rounded = magnitude < bitsOf(powerOfTwo<Float>(1 - bias)) ? subnormal : normal < limit ? normal : limit;
  return __nv_fp8_storage_t(magnitude > infinity ? 0x7f : bitsOf(x) >> (8 * sizeof(Bits) - 1) << 7 | rounded);
}

template <class Float>
__host__ __device__ __nv_fp8x2_storage_t toFloat8x2(Float x, Float y, __nv_saturation_t saturation,
                                                    __nv_fp8_interpretation_t kind) {
  return __nv_fp8x2_storage_t(toFloat8(x, saturation, kind) | toFloat8(y, saturation, kind) << 8);
}

/// E5M2 is the upper byte of a half. E4M3 fits one too, with a bias that is 8 too small.
__host__ __device__ inline float fromFloat8(__nv_fp8_storage_t bits, __nv_fp8_interpretation_t kind) {
  if (kind == __NV_E5M2) return HalfFormat::widen(bits << 8);
  return HalfFormat::widen((bits & 0x7f) == 0x7f ? 0x7fff : (bits & 0x80) << 8 | (bits & 0x7f) << 7) * 256;
}

}  // namespace __rewarp

#define __REWARP_NARROWING(name, Number, pairName, Pair, widen)                                                        \
  __host__ __device__ inline __nv_fp8_storage_t __nv_cvt_##name##_to_fp8(Number x, __nv_saturation_t saturation,       \
                                                                         __nv_fp8_interpretation_t kind) {             \
    return __rewarp::toFloat8(widen(x), saturation, kind);                                                             \
  }                                                                                                                    \
  __host__ __device__ inline __nv_fp8x2_storage_t __nv_cvt_##pairName##_to_fp8x2(Pair v, __nv_saturation_t saturation, \
                                                                                 __nv_fp8_interpretation_t kind) {     \
    return __rewarp::toFloat8x2(widen(Number{v.x}), widen(Number{v.y}), saturation, kind);                             \
  }
__REWARP_NARROWING(double, double, double2, double2, double)
__REWARP_NARROWING(float, float, float2, float2, float)
__REWARP_NARROWING(halfraw, __half_raw, halfraw2, __half2_raw, __half2float)
__REWARP_NARROWING(bfloat16raw, __nv_bfloat16_raw, bfloat16raw2, __nv_bfloat162_raw, __bfloat162float)
#undef __REWARP_NARROWING

__host__ __device__ inline __half_raw __nv_cvt_fp8_to_halfraw(__nv_fp8_storage_t x, __nv_fp8_interpretation_t kind) {
  return __float2half(__rewarp::fromFloat8(x, kind));
}

__host__ __device__ inline __half2_raw __nv_cvt_fp8x2_to_halfraw2(__nv_fp8x2_storage_t x,
                                                                  __nv_fp8_interpretation_t kind) {
  return {__nv_cvt_fp8_to_halfraw(x & 0xff, kind).x, __nv_cvt_fp8_to_halfraw(x >> 8, kind).x};
}

namespace __rewarp {

// The constructors of these three saturate.

template <__nv_fp8_interpretation_t kKind>
struct Float8 {
  __nv_fp8_storage_t __x;

  Float8() = default;
  __host__ __device__ explicit Float8(float x) : __x(toFloat8(x, __NV_SATFINITE, kKind)) {}
  __host__ __device__ explicit Float8(double x) : __x(toFloat8(x, __NV_SATFINITE, kKind)) {}
  __host__ __device__ explicit Float8(__half x) : Float8(__half2float(x)) {}
  __host__ __device__ explicit Float8(__nv_bfloat16 x) : Float8(__bfloat162float(x)) {}
  template <class Integer, class = EnableIf<std::is_integral<Integer>::value, void>>
  __host__ __device__ explicit Float8(Integer n) : Float8(float(n)) {}

  __host__ __device__ explicit operator float() const { return fromFloat8(__x, kKind); }
  __host__ __device__ explicit operator double() const { return fromFloat8(__x, kKind); }
  __host__ __device__ explicit operator __half() const { return __float2half(float(*this)); }
  __host__ __device__ explicit operator __nv_bfloat16() const { return __float2bfloat16(float(*this)); }
  __host__ __device__ explicit operator bool() const { return (__x & 0x7f) != 0; }
  template <class Integer, class = EnableIf<std::is_integral<Integer>::value, void>>
  __host__ __device__ explicit operator Integer() const {
    return toInteger<Integer, Rounding::_rz>(float(*this));
  }
};

template <__nv_fp8_interpretation_t kKind>
struct Float8x2 {
  __nv_fp8x2_storage_t __x;

  Float8x2() = default;
  __host__ __device__ explicit Float8x2(float2 v) : __x(toFloat8x2(v.x, v.y, __NV_SATFINITE, kKind)) {}
  __host__ __device__ explicit Float8x2(double2 v) : __x(toFloat8x2(v.x, v.y, __NV_SATFINITE, kKind)) {}
  __host__ __device__ explicit Float8x2(__half2 v) : Float8x2(__half22float2(v)) {}
  __host__ __device__ explicit Float8x2(__nv_bfloat162 v) : Float8x2(__bfloat1622float2(v)) {}

  __host__ __device__ explicit operator float2() const {
    return {fromFloat8(__x & 0xff, kKind), fromFloat8(__x >> 8, kKind)};
  }
  __host__ __device__ explicit operator __half2() const { return __nv_cvt_fp8x2_to_halfraw2(__x, kKind); }
};

template <__nv_fp8_interpretation_t kKind>
struct Float8x4 {
  __nv_fp8x4_storage_t __x;

  Float8x4() = default;
  __host__ __device__ explicit Float8x4(float4 v) : __x(pack(float2{v.x, v.y}, float2{v.z, v.w})) {}
  __host__ __device__ explicit Float8x4(double4 v) : __x(pack(double2{v.x, v.y}, double2{v.z, v.w})) {}
  __host__ __device__ explicit Float8x4(__half2 low, __half2 high) : __x(pack(low, high)) {}
  __host__ __device__ explicit Float8x4(__nv_bfloat162 low, __nv_bfloat162 high) : __x(pack(low, high)) {}

  __host__ __device__ explicit operator float4() const { return {at(0), at(1), at(2), at(3)}; }

 private:
  template <class Pair>
  __host__ __device__ static unsigned pack(Pair low, Pair high) {
    return Float8x2<kKind>(low).__x | unsigned(Float8x2<kKind>(high).__x) << 16;
  }
  __host__ __device__ float at(int index) const { return fromFloat8(__x >> 8 * index & 0xff, kKind); }
};

}  // namespace __rewarp

// Not aliases, since libraries declare these structs ahead of this header.
#define __REWARP_FLOAT8(count)                                         \
  struct __nv_fp8##count##_e4m3 : __rewarp::Float8##count<__NV_E4M3> { \
    using Float8##count::Float8##count;                                \
  };                                                                   \
  struct __nv_fp8##count##_e5m2 : __rewarp::Float8##count<__NV_E5M2> { \
    using Float8##count::Float8##count;                                \
  };
__REWARP_FLOAT8()
__REWARP_FLOAT8(x2)
__REWARP_FLOAT8(x4)
#undef __REWARP_FLOAT8
