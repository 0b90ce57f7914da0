#pragma once

#include "device_types.h"

namespace ascend_model::simt {

inline constexpr unsigned kMostPolls = 1 << 24;

__attribute__((noinline)) inline void checkAtomic(const void* address, size_t size, bool changes) {
  if (reinterpret_cast<uintptr_t>(address) % size != 0) trap("simt_atomic", "an atomic's address is not aligned");
  if (isLocal(address)) trap("simt_atomic", "an atomic's address is on the stack");
  if (size == 8 && isShared(address)) trap("simt_atomic", "a 64-bit atomic's address is in shared memory");
  machine.polls = !changes && address == machine.polled ? machine.polls + 1 : 0;
  machine.polled = address;
  if (machine.polls == kMostPolls) trap("simt_spin", "a thread waits for another, which cannot run before it goes on");
}

template <typename T>
T replace(T* address, T old, T value) {
  checkAtomic(address, sizeof(T), __builtin_memcmp(&old, &value, sizeof(T)) != 0);
  __builtin_memcpy(address, &value, sizeof(T));
  return old;
}

template <typename T>
T valueAt(const T* address) {
  T value;
  __builtin_memcpy(&value, address, sizeof(T));
  return value;
}

/// Signed integers wrap.
template <typename T>
T sum(T a, T b) {
  if constexpr (__is_same(T, float)) {
    return a + b;
  } else {
    return static_cast<T>(static_cast<uint64_t>(a) + static_cast<uint64_t>(b));
  }
}

}  // namespace ascend_model::simt

#define ASCEND_MODEL_ATOMIC(T, name, result, ...)                \
  inline T asc_atomic_##name(T* address, __VA_ARGS__) {          \
    const T old = ascend_model::simt::valueAt(address);          \
    return ascend_model::simt::replace<T>(address, old, result); \
  }
#define ASCEND_MODEL_NUMBER_ATOMICS(T)                              \
  ASCEND_MODEL_ATOMIC(T, add, ascend_model::simt::sum(old, x), T x) \
  ASCEND_MODEL_ATOMIC(T, exch, x, T x)                              \
  ASCEND_MODEL_ATOMIC(T, min, (x < old ? x : old), T x)             \
  ASCEND_MODEL_ATOMIC(T, max, (x > old ? x : old), T x)             \
  ASCEND_MODEL_ATOMIC(T, cas, (old == expected ? x : old), T expected, T x)
#define ASCEND_MODEL_INTEGER_ATOMICS(T)       \
  ASCEND_MODEL_NUMBER_ATOMICS(T)              \
  ASCEND_MODEL_ATOMIC(T, and, (old & x), T x) \
  ASCEND_MODEL_ATOMIC(T, or, (old | x), T x)  \
  ASCEND_MODEL_ATOMIC(T, xor, (old ^ x), T x)
#define ASCEND_MODEL_UNSIGNED_ATOMICS(T)                     \
  ASCEND_MODEL_INTEGER_ATOMICS(T)                            \
  ASCEND_MODEL_ATOMIC(T, inc, (old >= x ? 0 : old + 1), T x) \
  ASCEND_MODEL_ATOMIC(T, dec, (old == 0 || old > x ? x : old - 1), T x)

ASCEND_MODEL_NUMBER_ATOMICS(float)
ASCEND_MODEL_INTEGER_ATOMICS(int32_t)
ASCEND_MODEL_INTEGER_ATOMICS(int64_t)
ASCEND_MODEL_UNSIGNED_ATOMICS(uint32_t)
ASCEND_MODEL_UNSIGNED_ATOMICS(uint64_t)

#undef ASCEND_MODEL_UNSIGNED_ATOMICS
#undef ASCEND_MODEL_INTEGER_ATOMICS
#undef ASCEND_MODEL_NUMBER_ATOMICS
#undef ASCEND_MODEL_ATOMIC
