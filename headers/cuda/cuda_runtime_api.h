#pragma once

#include <stddef.h>

#include "vector_types.h"

enum cudaError { cudaSuccess };
typedef cudaError cudaError_t;
typedef struct CUstream_st* cudaStream_t;

extern "C" {
unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t sharedBytes = 0, cudaStream_t stream = nullptr);
cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t sharedBytes, cudaStream_t stream);
}
