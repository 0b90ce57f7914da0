// The pipeline primitives. A copy is done at once, so there is nothing to wait for.
#pragma once

#include "cuda_runtime.h"

__device__ inline void __pipeline_memcpy_async(void* to, const void* from, size_t size, size_t zeros = 0) {
  if (zeros == 0 && size == 16) {
    *static_cast<int4*>(to) = *static_cast<const int4*>(from);
  } else if (zeros == 0 && size == 8) {
    *static_cast<int2*>(to) = *static_cast<const int2*>(from);
  } else if (zeros == 0 && size == 4) {
    *static_cast<int*>(to) = *static_cast<const int*>(from);
  } else {
    memcpy(to, from, size - zeros);
    memset(static_cast<char*>(to) + (size - zeros), 0, zeros);
  }
}
__device__ inline void __pipeline_commit() {}
__device__ inline void __pipeline_wait_prior(size_t) {}
