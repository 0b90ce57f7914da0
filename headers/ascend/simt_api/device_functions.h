// Functions on integers and bits, conversions, and the spaces of pointers.
#pragma once

#include "device_types.h"

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __clz(int x) { return x == 0 ? 32 : __builtin_clz(x); }
inline unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
inline int __mulhi(int x, int y) { return int64_t{x} * y >> 32; }
inline unsigned __umulhi(unsigned x, unsigned y) { return uint64_t{x} * y >> 32; }
inline long long __mul64hi(long long x, long long y) { return static_cast<__int128>(x) * y >> 64; }
inline unsigned long long __umul64hi(unsigned long long x, unsigned long long y) {
  return static_cast<unsigned __int128>(x) * y >> 64;
}

#define ASCEND_MODEL_EXTREMA(T)                    \
  inline T min(T x, T y) { return x < y ? x : y; } \
  inline T max(T x, T y) { return x < y ? y : x; }
ASCEND_MODEL_EXTREMA(int)
ASCEND_MODEL_EXTREMA(unsigned)
ASCEND_MODEL_EXTREMA(long)
ASCEND_MODEL_EXTREMA(unsigned long)
#undef ASCEND_MODEL_EXTREMA

inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
inline float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }

namespace ascend_model::simt {

template <typename T>
T saturate(float x, T lowest, T highest) {
  return x != x ? 0 : x <= static_cast<float>(lowest) ? lowest : x >= static_cast<float>(highest) ? highest : T(x);
}

}  // namespace ascend_model::simt

inline int __float2int_rz(float x) { return ascend_model::simt::saturate(x, INT32_MIN, INT32_MAX); }
inline unsigned __float2uint_rz(float x) { return ascend_model::simt::saturate(x, 0U, UINT32_MAX); }
inline long long __float2ll_rz(float x) { return ascend_model::simt::saturate(x, INT64_MIN, INT64_MAX); }
inline unsigned long long __float2ull_rz(float x) { return ascend_model::simt::saturate(x, uint64_t{0}, UINT64_MAX); }

inline unsigned __isUbuf(const void* pointer) { return ascend_model::simt::isShared(pointer); }
inline unsigned __isLocal(const void* pointer) { return ascend_model::simt::isLocal(pointer); }
inline size_t __cvta_generic_to_ubuf(const void* pointer) {
  return reinterpret_cast<uintptr_t>(pointer) - reinterpret_cast<uintptr_t>(__start_ascend_ubuf);
}
inline void* __cvta_ubuf_to_generic(size_t offset) { return __start_ascend_ubuf + offset; }

[[noreturn]] inline void __trap(int line = __builtin_LINE()) {
  ascend_model::trap("assertion_failed", "a thread calls __trap on line %d", line);
}
