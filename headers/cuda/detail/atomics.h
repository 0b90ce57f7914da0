// The atomic functions, each at the scope of a block, of the device and of the system.
#pragma once

#include "../vector_types.h"
#include "bits.h"
#include "ops.h"

#define __REWARP_SCOPED(DEFINE, name, ...)                 \
  DEFINE(name##_block, __rewarp::kBlockScope, __VA_ARGS__) \
  DEFINE(name, __rewarp::kDeviceScope, __VA_ARGS__)        \
  DEFINE(name##_system, __rewarp::kSystemScope, __VA_ARGS__)

#define __REWARP_UPDATE(name, scope, Value, op) \
  __device__ inline Value name(Value* address, Value value) { return __rewarp_atomic_##op(address, value, scope); }

#define __REWARP_SUBTRACT(name, scope, Value)                      \
  __device__ inline Value name(Value* address, Value value) {      \
    return __rewarp_atomic_add(address, Value(0u - value), scope); \
  }

#define __REWARP_SWAP(name, scope, Value)                                       \
  __device__ inline Value name(Value* address, Value expected, Value desired) { \
    return __rewarp_atomic_cas(address, expected, desired, scope);              \
  }

#define __REWARP_EXCHANGE_BITS(name, scope, Value, Bits)                                                          \
  __device__ inline Value name(Value* address, Value value) {                                                     \
    Bits old = __rewarp_atomic_exchange(reinterpret_cast<Bits*>(address), __rewarp::bitCast<Bits>(value), scope); \
    return __rewarp::bitCast<Value>(old);                                                                         \
  }

#define __REWARP_ORDERED(Value, least, greatest)               \
  __REWARP_SCOPED(__REWARP_UPDATE, atomicMin, Value, least)    \
  __REWARP_SCOPED(__REWARP_UPDATE, atomicMax, Value, greatest) \
  __REWARP_SCOPED(__REWARP_UPDATE, atomicAnd, Value, and)      \
  __REWARP_SCOPED(__REWARP_UPDATE, atomicOr, Value, or)        \
  __REWARP_SCOPED(__REWARP_UPDATE, atomicXor, Value, xor)

#define __REWARP_ARITHMETIC(Value)                              \
  __REWARP_SCOPED(__REWARP_UPDATE, atomicAdd, Value, add)       \
  __REWARP_SCOPED(__REWARP_UPDATE, atomicExch, Value, exchange) \
  __REWARP_SCOPED(__REWARP_SWAP, atomicCAS, Value)

// The overloads are CUDA's and no more, because programs define the missing ones themselves.
__REWARP_ORDERED(int, smin, smax)
__REWARP_ORDERED(unsigned, umin, umax)
__REWARP_ORDERED(long long, smin, smax)
__REWARP_ORDERED(unsigned long long, umin, umax)
__REWARP_ARITHMETIC(int)
__REWARP_ARITHMETIC(unsigned)
__REWARP_ARITHMETIC(unsigned long long)
__REWARP_SCOPED(__REWARP_SUBTRACT, atomicSub, int)
__REWARP_SCOPED(__REWARP_SUBTRACT, atomicSub, unsigned)
__REWARP_SCOPED(__REWARP_UPDATE, atomicInc, unsigned, inc)
__REWARP_SCOPED(__REWARP_UPDATE, atomicDec, unsigned, dec)
__REWARP_SCOPED(__REWARP_UPDATE, atomicAdd, float, fadd)
__REWARP_SCOPED(__REWARP_UPDATE, atomicAdd, double, fadd)
__REWARP_SCOPED(__REWARP_EXCHANGE_BITS, atomicExch, float, unsigned)
__REWARP_SCOPED(__REWARP_SWAP, atomicCAS, unsigned short)

#undef __REWARP_SCOPED
#undef __REWARP_UPDATE
#undef __REWARP_SUBTRACT
#undef __REWARP_SWAP
#undef __REWARP_EXCHANGE_BITS
#undef __REWARP_ORDERED
#undef __REWARP_ARITHMETIC
