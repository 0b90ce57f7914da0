// threadIdx, blockIdx, blockDim, gridDim and warpSize.
#pragma once

#include "vector_types.h"

#ifdef __CUDA__
#include "detail/ops.h"

// No file defines these: the importer gives each thread its own.
extern const __device__ uint3 threadIdx, blockIdx;
extern const __device__ dim3 blockDim, gridDim;

static constexpr int warpSize = 32;

namespace __rewarp {

__device__ inline unsigned threadRank() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
__device__ inline unsigned lane() { return threadRank() % warpSize; }

}  // namespace __rewarp
#endif
