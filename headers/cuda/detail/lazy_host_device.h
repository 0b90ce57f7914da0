// Included first when a __host__ __device__ function calls a host one. nvcc allows that unless a kernel reaches the
// function, and so does Clang if no other file could call it.
#pragma once

#ifdef __CUDA_ARCH__
#undef __host__
#define __host__ __attribute__((host, internal_linkage))
#endif
