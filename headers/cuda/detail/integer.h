// Integer intrinsics, and min and max.
#pragma once

#include "libc.h"
#include "ops.h"

// A signed and an unsigned operand compare as unsigned, and a float and a double as double.
#define __REWARP_EXTREMES(least, greatest, Result, First, Second)                                                      \
  __host__ __device__ inline Result least(First a, Second b) { return (Result)a < (Result)b ? (Result)a : (Result)b; } \
  __host__ __device__ inline Result greatest(First a, Second b) {                                                      \
    return (Result)a > (Result)b ? (Result)a : (Result)b;                                                              \
  }
#define __REWARP_INTEGER_EXTREMES(Signed)                                        \
  __REWARP_EXTREMES(min, max, Signed, Signed, Signed)                            \
  __REWARP_EXTREMES(min, max, unsigned Signed, unsigned Signed, unsigned Signed) \
  __REWARP_EXTREMES(min, max, unsigned Signed, unsigned Signed, Signed)          \
  __REWARP_EXTREMES(min, max, unsigned Signed, Signed, unsigned Signed)
#define __REWARP_FLOAT_EXTREMES(Result, First, Second)                                            \
  __host__ __device__ inline Result min(First a, Second b) { return fmin(Result(a), Result(b)); } \
  __host__ __device__ inline Result max(First a, Second b) { return fmax(Result(a), Result(b)); }

__REWARP_INTEGER_EXTREMES(int)
__REWARP_INTEGER_EXTREMES(long)
__REWARP_INTEGER_EXTREMES(long long)
__REWARP_EXTREMES(umin, umax, unsigned, unsigned, unsigned)
__REWARP_EXTREMES(llmin, llmax, long long, long long, long long)
__REWARP_EXTREMES(ullmin, ullmax, unsigned long long, unsigned long long, unsigned long long)
__REWARP_FLOAT_EXTREMES(float, float, float)
__REWARP_FLOAT_EXTREMES(double, double, double)
__REWARP_FLOAT_EXTREMES(double, float, double)
__REWARP_FLOAT_EXTREMES(double, double, float)
#undef __REWARP_EXTREMES
#undef __REWARP_INTEGER_EXTREMES
#undef __REWARP_FLOAT_EXTREMES

__device__ inline int __popc(unsigned n) { return __rewarp_popcount(n); }
__device__ inline int __popcll(unsigned long long n) { return int(__rewarp_popcount(n)); }
__device__ inline int __clz(int n) { return __rewarp_clz(n); }
__device__ inline int __clzll(long long n) { return int(__rewarp_clz(n)); }
__device__ inline int __ffs(int n) { return n ? __rewarp_ctz(n) + 1 : 0; }
__device__ inline int __ffsll(long long n) { return n ? int(__rewarp_ctz(n)) + 1 : 0; }
__device__ inline unsigned __brev(unsigned n) { return __rewarp_bit_reverse(n); }
__device__ inline unsigned long long __brevll(unsigned long long n) { return __rewarp_bit_reverse(n); }

namespace __rewarp {

/// The position of the set bit that has `rank` set bits below it. There must be one.
__device__ inline unsigned nthSetBit(unsigned mask, unsigned rank) {
  unsigned position = 0;
  for (unsigned step = 16; step != 0; step /= 2) {
    position += unsigned(__popc(mask & ((1u << (position + step)) - 1))) <= rank ? step : 0;
  }
  return position;
}

__device__ inline unsigned long long joinWords(unsigned low, unsigned high) {
  return static_cast<unsigned long long>(high) << 32 | low;
}

}  // namespace __rewarp

/// The position of the offset-th set bit, counting up from `base`, or down for a negative offset. All ones if none.
__device__ inline unsigned __fns(unsigned mask, unsigned base, int offset) {
  if (offset == 0) return mask >> base & 1 ? base : ~0u;
  unsigned candidates = offset > 0 ? mask & (~0u << base) : mask & (~0u >> (31 - base));
  unsigned count = __popc(candidates), rank = offset > 0 ? offset - 1 : count + offset;
  return rank < count ? __rewarp::nthSetBit(candidates, rank) : ~0u;
}

__device__ inline int __mulhi(int a, int b) { return __rewarp_smul_high(a, b); }
__device__ inline unsigned __umulhi(unsigned a, unsigned b) { return __rewarp_umul_high(a, b); }
__device__ inline long long __mul64hi(long long a, long long b) { return __rewarp_smul_high(a, b); }
__device__ inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return __rewarp_umul_high(a, b);
}
__device__ inline int __mul24(int a, int b) {
  return unsigned(int(unsigned(a) << 8) >> 8) * unsigned(int(unsigned(b) << 8) >> 8);
}
__device__ inline unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }

// Averages that do not overflow, rounded down and up.
__device__ inline int __hadd(int a, int b) { return (a & b) + ((a ^ b) >> 1); }
__device__ inline int __rhadd(int a, int b) { return (a | b) - ((a ^ b) >> 1); }
__device__ inline unsigned __uhadd(unsigned a, unsigned b) { return (a & b) + ((a ^ b) >> 1); }
__device__ inline unsigned __urhadd(unsigned a, unsigned b) { return (a | b) - ((a ^ b) >> 1); }

__device__ inline unsigned __sad(int a, int b, unsigned sum) { return sum + max(a, b) - min(a, b); }
__device__ inline unsigned __usad(unsigned a, unsigned b, unsigned sum) { return sum + max(a, b) - min(a, b); }

__device__ inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
  return unsigned(__rewarp::joinWords(low, high) << min(shift, 32u) >> 32);
}
__device__ inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
  return unsigned(__rewarp::joinWords(low, high) >> min(shift, 32u));
}
__device__ inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return high << (shift & 31) | low >> 1 >> (~shift & 31);
}
__device__ inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return low >> (shift & 31) | high << 1 << (~shift & 31);
}

__device__ inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  auto pick = [=](unsigned nibble) { return ((nibble & 4 ? high : low) >> 8 * (nibble & 3)) & 0xff; };
  return pick(selector) | pick(selector >> 4) << 8 | pick(selector >> 8) << 16 | pick(selector >> 12) << 24;
}
