// The ops of src/ir/ops.def that C++ cannot spell. None is ever defined: the importer turns a call of __rewarp_NAME
// into the op NAME, with the types of the call's signature.
#pragma once

#include "../host_defines.h"

#define __REWARP_UNARY(name) \
  template <class Value>     \
  __device__ Value __rewarp_##name(Value);
#define __REWARP_BINARY(name) \
  template <class Value>      \
  __device__ Value __rewarp_##name(Value, Value);
#define __REWARP_CONVERSION(name) \
  template <class To, class From> \
  __device__ To __rewarp_##name(From);
#define __REWARP_SHUFFLE(name) \
  template <class Value>       \
  __device__ Value __rewarp_##name(unsigned, Value, int, int);
#define __REWARP_ATOMIC(name) \
  template <class Value>      \
  __device__ Value __rewarp_##name(Value*, Value, int scope);

// The functions of C's maths library that are ops of the same name.
// clang-format off
#define __REWARP_UNARY_MATHS(apply)                                                                            \
  apply(fabs) apply(sqrt) apply(cbrt) apply(floor) apply(ceil) apply(rint) apply(round)                        \
  apply(exp) apply(exp2) apply(exp10) apply(expm1) apply(log) apply(log2) apply(log10) apply(log1p)            \
  apply(sin) apply(cos) apply(tan) apply(asin) apply(acos) apply(atan) apply(sinh) apply(cosh) apply(tanh)     \
  apply(asinh) apply(acosh) apply(atanh) apply(erf) apply(erfc) apply(lgamma) apply(tgamma)
// clang-format on
#define __REWARP_BINARY_MATHS(apply) \
  apply(fmin) apply(fmax) apply(copysign) apply(pow) apply(atan2) apply(hypot) apply(fmod) apply(remainder)

__REWARP_UNARY_MATHS(__REWARP_UNARY)
__REWARP_BINARY_MATHS(__REWARP_BINARY)
__REWARP_UNARY(ftrunc)
__REWARP_UNARY(rsqrt)

// Unlike C++'s operators, these are never contracted into an fma.
__REWARP_BINARY(fadd)
__REWARP_BINARY(fsub)
__REWARP_BINARY(fmul)
__REWARP_BINARY(fdiv)
template <class Value>
__device__ Value __rewarp_fma(Value, Value, Value);

__REWARP_BINARY(smul_high)
__REWARP_BINARY(umul_high)
__REWARP_UNARY(popcount)
__REWARP_UNARY(clz)
__REWARP_UNARY(ctz)
__REWARP_UNARY(bit_reverse)

__REWARP_CONVERSION(fconvert)
__REWARP_CONVERSION(ftos)
__REWARP_CONVERSION(ftou)

// Atomics are relaxed, and a fence is sequentially consistent. The scope is one of the constants below.
__REWARP_ATOMIC(atomic_add)
__REWARP_ATOMIC(atomic_and)
__REWARP_ATOMIC(atomic_or)
__REWARP_ATOMIC(atomic_xor)
__REWARP_ATOMIC(atomic_smin)
__REWARP_ATOMIC(atomic_smax)
__REWARP_ATOMIC(atomic_umin)
__REWARP_ATOMIC(atomic_umax)
__REWARP_ATOMIC(atomic_inc)
__REWARP_ATOMIC(atomic_dec)
__REWARP_ATOMIC(atomic_exchange)
__REWARP_ATOMIC(atomic_fadd)
template <class Value>
__device__ Value __rewarp_atomic_cas(Value*, Value expected, Value desired, int scope);
__device__ void __rewarp_fence(int scope);

namespace __rewarp {
enum { kBlockScope, kDeviceScope, kSystemScope };
}

__device__ void __rewarp_barrier();
__device__ int __rewarp_barrier_count(bool);
__device__ void __rewarp_grid_barrier();
__device__ void __rewarp_named_barrier(unsigned number, unsigned threads);
__device__ void __rewarp_named_arrive(unsigned number, unsigned threads);

__device__ void __rewarp_sync_warp(unsigned mask);
__device__ unsigned __rewarp_ballot(unsigned mask, bool);
__device__ unsigned __rewarp_active_mask();
template <class Word>
__device__ unsigned __rewarp_match_any(unsigned mask, Word);
__REWARP_SHUFFLE(shuffle_index)
__REWARP_SHUFFLE(shuffle_up)
__REWARP_SHUFFLE(shuffle_down)
__REWARP_SHUFFLE(shuffle_xor)

__device__ bool __rewarp_is_shared(const void*);
__device__ bool __rewarp_is_local(const void*);
/// Not an op: the importer compares the address with those of the `__constant__` variables.
__device__ bool __rewarp_is_constant(const void*);
__device__ unsigned __rewarp_shared_offset(const void*);
__device__ void* __rewarp_shared_pointer(unsigned);

__device__ void* __rewarp_allocate(unsigned long size);
__device__ void __rewarp_free(void*);
__device__ long __rewarp_clock();

[[noreturn]] __device__ void __rewarp_trap(const char* assertion);

/// Not an op: a kernel that can reach this call is rejected, and `what`, a string literal, names the reason.
__device__ void __rewarp_unsupported(const char* what);

#undef __REWARP_UNARY
#undef __REWARP_BINARY
#undef __REWARP_CONVERSION
#undef __REWARP_SHUFFLE
#undef __REWARP_ATOMIC
