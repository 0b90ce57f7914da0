// Loads and stores with cache hints, and questions about an address.
#pragma once

#include <stddef.h>

#include "ops.h"

namespace __rewarp {

template <class Value>
struct Undeduced {
  using Type = Value;
};

}  // namespace __rewarp

#define __REWARP_LOAD(name) \
  template <class Value> __device__ Value name(const Value* address) { return *address; }
#define __REWARP_STORE(name) \
  template <class Value> __device__ void name(Value* address, typename __rewarp::Undeduced<Value>::Type value) { *address = value; }

// A hint says where data is cached, and no program's result may depend on it.
__REWARP_LOAD(__ldg)
__REWARP_LOAD(__ldca)
__REWARP_LOAD(__ldcg)
__REWARP_LOAD(__ldcs)
__REWARP_LOAD(__ldlu)
__REWARP_LOAD(__ldcv)
__REWARP_STORE(__stwb)
__REWARP_STORE(__stcg)
__REWARP_STORE(__stcs)
__REWARP_STORE(__stwt)
#undef __REWARP_LOAD
#undef __REWARP_STORE

#define __REWARP_SPACE(question, space)                                                                              \
  __device__ inline unsigned question(const void*) { return __rewarp_unsupported(#question), 0; }                    \
  __device__ inline size_t __cvta_generic_to_##space(const void*) { return __rewarp_unsupported("__cvta_generic_to_" #space), 0; } \
  __device__ inline void* __cvta_##space##_to_generic(size_t) { return __rewarp_unsupported("__cvta_" #space "_to_generic"), nullptr; }

__REWARP_SPACE(__isGlobal, global)
__REWARP_SPACE(__isShared, shared)
__REWARP_SPACE(__isConstant, constant)
__REWARP_SPACE(__isLocal, local)
#undef __REWARP_SPACE
