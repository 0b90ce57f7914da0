// Barriers, fences, and the votes, matches, shuffles and reductions of a warp.
#pragma once

#include "../device_launch_parameters.h"
#include "bits.h"
#include "ops.h"

// Clang has __syncthreads as a built-in function.
__device__ inline int __syncthreads_count(int predicate) { return __rewarp_barrier_count(predicate != 0); }
__device__ inline int __syncthreads_or(int predicate) { return __rewarp_barrier_count(predicate != 0) != 0; }
__device__ inline int __syncthreads_and(int predicate) { return __rewarp_barrier_count(predicate == 0) == 0; }

__device__ inline void __barrier_sync_count(unsigned number, unsigned threads) {
  __rewarp_named_barrier(number, threads);
}
__device__ inline void __barrier_sync(unsigned number) {
  __barrier_sync_count(number, (blockDim.x * blockDim.y * blockDim.z + warpSize - 1) / warpSize * warpSize);
}

__device__ inline void __threadfence_block() { __rewarp_fence(__rewarp::kBlockScope); }
__device__ inline void __threadfence() { __rewarp_fence(__rewarp::kDeviceScope); }
__device__ inline void __threadfence_system() { __rewarp_fence(__rewarp::kSystemScope); }

/// CUDA allows a sleep to take no time at all.
__device__ inline void __nanosleep(unsigned) {}

[[noreturn]] __device__ inline void __trap() { __rewarp_trap(nullptr); }
__device__ inline void __prof_trigger(int) {}
__device__ inline void __brkpt() { __rewarp_trap(nullptr); }

__device__ inline void __syncwarp(unsigned mask = ~0u) { __rewarp_sync_warp(mask); }
__device__ inline unsigned __activemask() { return __rewarp_active_mask(); }

__device__ inline unsigned __ballot_sync(unsigned mask, int predicate) { return __rewarp_ballot(mask, predicate != 0); }
__device__ inline int __any_sync(unsigned mask, int predicate) { return __ballot_sync(mask, predicate) != 0; }
__device__ inline int __all_sync(unsigned mask, int predicate) { return __ballot_sync(mask, !predicate) == 0; }
__device__ inline int __uni_sync(unsigned mask, int predicate) {
  return __all_sync(mask, predicate) | !__any_sync(mask, predicate);
}

// The forms from before Volta have no mask: they involve the lanes that are there.
__device__ inline unsigned __ballot(int predicate) { return __ballot_sync(__activemask(), predicate); }
__device__ inline int __any(int predicate) { return __any_sync(__activemask(), predicate); }
__device__ inline int __all(int predicate) { return __all_sync(__activemask(), predicate); }

#define __REWARP_SHUFFLE(name, op, Distance, Value, Carrier)                                             \
  __device__ inline Value name##_sync(unsigned mask, Value value, Distance lane, int width = warpSize) { \
    return __builtin_bit_cast(Value, op(mask, __builtin_bit_cast(Carrier, value), lane, width));         \
  }                                                                                                      \
  __device__ inline Value name(Value value, Distance lane, int width = warpSize) {                       \
    return name##_sync(__activemask(), value, lane, width);                                              \
  }

/// Defines every shuffle of `Value`, which travels as the scalar `Carrier`.
#define __REWARP_SHUFFLES(Value, Carrier)                                        \
  __REWARP_SHUFFLE(__shfl, __rewarp_shuffle_index, int, Value, Carrier)          \
  __REWARP_SHUFFLE(__shfl_up, __rewarp_shuffle_up, unsigned, Value, Carrier)     \
  __REWARP_SHUFFLE(__shfl_down, __rewarp_shuffle_down, unsigned, Value, Carrier) \
  __REWARP_SHUFFLE(__shfl_xor, __rewarp_shuffle_xor, int, Value, Carrier)

#define __REWARP_EXCHANGES(Value, Word)                                                     \
  __REWARP_SHUFFLES(Value, Value)                                                           \
  __device__ inline unsigned __match_any_sync(unsigned mask, Value value) {                 \
    return __rewarp_match_any(mask, __builtin_bit_cast(Word, value));                       \
  }                                                                                         \
  __device__ inline unsigned __match_all_sync(unsigned mask, Value value, int* predicate) { \
    bool same = __match_any_sync(mask, value) == __ballot_sync(mask, true);                 \
    *predicate = same;                                                                      \
    return same ? mask : 0;                                                                 \
  }

__REWARP_EXCHANGES(int, int)
__REWARP_EXCHANGES(unsigned, int)
__REWARP_EXCHANGES(float, int)
__REWARP_EXCHANGES(long, long)
__REWARP_EXCHANGES(unsigned long, long)
__REWARP_EXCHANGES(long long, long)
__REWARP_EXCHANGES(unsigned long long, long)
__REWARP_EXCHANGES(double, long)
#undef __REWARP_EXCHANGES

namespace __rewarp {

/// A butterfly that tolerates absent lanes. After each step all members of an aligned group hold that group's result,
/// so the lowest member of the neighbouring group can speak for it.
template <class Value, class Combine>
__device__ Value reduceLanes(unsigned mask, Value value, Combine combine) {
  unsigned members = __ballot_sync(mask, true);
  for (unsigned size = 1; size < warpSize; size *= 2) {
    unsigned neighbours = members & (((1u << size) - 1) << ((lane() ^ size) & -size));
    Value other = __shfl_sync(mask, value, neighbours ? __rewarp_ctz(neighbours) : lane());
    value = neighbours ? combine(value, other) : value;
  }
  return value;
}

}  // namespace __rewarp

#define __REWARP_REDUCE(name, Value, combined)                                                     \
  __device__ inline Value __reduce_##name##_sync(unsigned mask, Value value) {                     \
    return __rewarp::reduceLanes(mask, value, [](Value a, Value b) -> Value { return combined; }); \
  }

__REWARP_REDUCE(add, int, unsigned(a) + unsigned(b))
__REWARP_REDUCE(add, unsigned, a + b)
__REWARP_REDUCE(min, int, a < b ? a : b)
__REWARP_REDUCE(min, unsigned, a < b ? a : b)
__REWARP_REDUCE(max, int, a < b ? b : a)
__REWARP_REDUCE(max, unsigned, a < b ? b : a)
__REWARP_REDUCE(and, unsigned, (a & b))
__REWARP_REDUCE(or, unsigned, a | b)
__REWARP_REDUCE(xor, unsigned, a ^ b)
#undef __REWARP_REDUCE
