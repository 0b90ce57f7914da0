// The elementary functions that CUDA adds to C's library.
#pragma once

#include "libc.h"
#include "ops.h"

// The fast intrinsics are the ordinary functions, which are within their error bounds. glibc declares some of these
// names for the host.
__device__ inline float __expf(float x) { return expf(x); }
__device__ inline float __exp10f(float x) { return exp10f(x); }
__device__ inline float __logf(float x) { return logf(x); }
__device__ inline float __log2f(float x) { return log2f(x); }
__device__ inline float __log10f(float x) { return log10f(x); }
__device__ inline float __sinf(float x) { return sinf(x); }
__device__ inline float __cosf(float x) { return cosf(x); }
__device__ inline float __tanf(float x) { return tanf(x); }
__device__ inline float __tanhf(float x) { return tanhf(x); }
__device__ inline void __sincosf(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }
__device__ inline float __powf(float x, float y) { return powf(x, y); }
__device__ inline float __fdividef(float x, float y) { return x / y; }
__device__ inline float fdividef(float x, float y) { return x / y; }
__device__ inline float __saturatef(float x) { return fminf(fmaxf(x, 0), 1); }

__device__ inline float rsqrtf(float x) { return __rewarp_rsqrt(x); }
__device__ inline float rsqrt(float x) { return __rewarp_rsqrt(x); }
__device__ inline double rsqrt(double x) { return __rewarp_rsqrt(x); }
