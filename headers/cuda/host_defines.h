// CUDA's qualifiers and version macros. To a compiler that is not reading CUDA, the qualifiers mean nothing.
#pragma once

#define CUDART_VERSION 12040
#define CUDARTAPI
#define CUDART_CB

#define __align__(bytes) __attribute__((aligned(bytes)))
#define __forceinline__ __inline__ __attribute__((always_inline))
#define __inline_hint__
#define __grid_constant__

#ifdef __CUDA__

#define __CUDACC__ 1
#define __NVCC__ 1
#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 4
#define __CUDACC_VER_BUILD__ 0
#define __CUDACC_EXTENDED_LAMBDA__ 1
#define __CUDACC_RELAXED_CONSTEXPR__ 1

// Clang has __noinline__ as a keyword. A macro of that name would break libstdc++'s own attributes.
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __constant__ __attribute__((constant))
#define __managed__ __attribute__((device))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#define __maxnreg__(registers)

// For a variable with a constructor, rewarp defines __rewarp_shared_at_LINE as a comma and further specifiers.
#define __shared__ __attribute__((shared)) __REWARP_SHARED_AT(__LINE__)
#define __REWARP_SHARED_AT(line) __REWARP_SHARED_NAME(line)
#define __REWARP_SHARED_NAME(line) __REWARP_AFTER_COMMA(__rewarp_shared_at_##line)
#define __REWARP_AFTER_COMMA(...) __REWARP_SECOND(__VA_ARGS__, , )
#define __REWARP_SECOND(first, second, ...) second

#else

#define __host__
#define __device__
#define __global__
#define __shared__
#define __constant__
#define __managed__
#define __launch_bounds__(...)
#define __maxnreg__(registers)

#endif
