// threadIdx, blockIdx, blockDim, gridDim and warpSize.
#pragma once

#include "vector_types.h"

#ifdef __CUDA__
#include "detail/ops.h"

// These are objects and not macros, because host code often has variables of its own called blockDim and gridDim.
#define __REWARP_COORDINATES(variable, op)                              \
  struct __rewarp_##variable {                                          \
    __declspec(property(get = getX)) unsigned x;                        \
    __declspec(property(get = getY)) unsigned y;                        \
    __declspec(property(get = getZ)) unsigned z;                        \
    __device__ static unsigned getX() { return op(0); }                 \
    __device__ static unsigned getY() { return op(1); }                 \
    __device__ static unsigned getZ() { return op(2); }                 \
    __device__ operator uint3() const { return {op(0), op(1), op(2)}; } \
    __device__ operator dim3() const { return {op(0), op(1), op(2)}; }  \
  };                                                                    \
  static constexpr __rewarp_##variable variable{};

__REWARP_COORDINATES(threadIdx, __rewarp_thread_id)
__REWARP_COORDINATES(blockIdx, __rewarp_block_id)
__REWARP_COORDINATES(blockDim, __rewarp_block_dim)
__REWARP_COORDINATES(gridDim, __rewarp_grid_dim)
#undef __REWARP_COORDINATES

static constexpr int warpSize = 32;

namespace __rewarp {

__device__ inline unsigned threadRank() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
__device__ inline unsigned lane() { return threadRank() % warpSize; }

}  // namespace __rewarp
#endif
