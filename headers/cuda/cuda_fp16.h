// IEEE half precision: __half and __half2.
#pragma once

#include "detail/float16_format.h"

#define __CUDA_FP16_TYPES_EXIST__

#define __Format __rewarp::HalfFormat
#define __REWARP_TYPE(suffix) __half##suffix
#define __REWARP_NAME(prefix, suffix) prefix##half##suffix
#ifndef __CUDA_NO_HALF_CONVERSIONS__
#define __REWARP_HAS_CONVERSIONS
#endif
#ifndef __CUDA_NO_HALF_OPERATORS__
#define __REWARP_HAS_OPERATORS
#endif
#ifndef __CUDA_NO_HALF2_OPERATORS__
#define __REWARP_HAS_PAIR_OPERATORS
#endif
#include "detail/float16.h"

__host__ __device__ inline __half2 __half2half2(__half a) { return {a, a}; }

using __nv_half = __half;
using __nv_half2 = __half2;
using __nv_half_raw = __half_raw;
using __nv_half2_raw = __half2_raw;
using nv_half = __half;
using nv_half2 = __half2;
#ifndef CUDA_NO_HALF
using half = __half;
using half2 = __half2;
#endif

#define CUDART_ZERO_FP16 __ushort_as_half(0x0000)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(0x0001)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)
