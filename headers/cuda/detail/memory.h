// Loads and stores with cache hints, and questions about an address.
#pragma once

#include <stddef.h>

#include <type_traits>

#include "ops.h"

namespace __rewarp {

template <class Value>
struct Undeduced {
  using Type = Value;
};

}  // namespace __rewarp

#define __REWARP_LOAD(name)                     \
  template <class Value>                        \
  __device__ Value name(const Value* address) { \
    return *address;                            \
  }
#define __REWARP_STORE(name)                                                              \
  template <class Value>                                                                  \
  __device__ void name(Value* address, typename __rewarp::Undeduced<Value>::Type value) { \
    *address = value;                                                                     \
  }

// These hints say only where data is cached.
__REWARP_LOAD(__ldg)
__REWARP_LOAD(__ldca)
__REWARP_LOAD(__ldcg)
__REWARP_LOAD(__ldcs)
__REWARP_LOAD(__ldlu)
__REWARP_STORE(__stwb)
__REWARP_STORE(__stcg)
__REWARP_STORE(__stcs)
__REWARP_STORE(__stwt)
#undef __REWARP_LOAD
#undef __REWARP_STORE

/// Fetches again each time. C++ cannot copy a volatile struct, so the value is read in pieces.
template <class Value>
__device__ Value __ldcv(const Value* address) {
  using Piece = std::conditional_t<
      alignof(Value) >= 8, long,
      std::conditional_t<alignof(Value) >= 4, int, std::conditional_t<alignof(Value) >= 2, short, char>>>;
  Piece pieces[sizeof(Value) / sizeof(Piece)];
  for (size_t i = 0; i < sizeof(Value) / sizeof(Piece); ++i)
    pieces[i] = reinterpret_cast<const volatile Piece*>(address)[i];
  return __builtin_bit_cast(Value, pieces);
}

__device__ inline unsigned __isShared(const void* address) { return __rewarp_is_shared(address); }
__device__ inline unsigned __isLocal(const void* address) { return __rewarp_is_local(address); }
__device__ inline unsigned __isConstant(const void* address) { return __rewarp_is_constant(address); }
__device__ inline unsigned __isGlobal(const void* address) {
  return !(__isShared(address) | __isLocal(address) | __isConstant(address));
}

__device__ inline size_t __cvta_generic_to_shared(const void* address) { return __rewarp_shared_offset(address); }
__device__ inline void* __cvta_shared_to_generic(size_t offset) { return __rewarp_shared_pointer(offset); }

// The other spaces have no addresses of their own.
#define __REWARP_SPACE(space)                                               \
  __device__ inline size_t __cvta_generic_to_##space(const void* address) { \
    return reinterpret_cast<size_t>(address);                               \
  }                                                                         \
  __device__ inline void* __cvta_##space##_to_generic(size_t address) { return reinterpret_cast<void*>(address); }

__REWARP_SPACE(global)
__REWARP_SPACE(constant)
__REWARP_SPACE(local)
#undef __REWARP_SPACE

// libcu++'s annotated_ptr calls this. An access property is only a hint to a GPU's cache.
__device__ inline void* __nv_associate_access_property(const void* address, unsigned long long) {
  return const_cast<void*>(address);
}
