// The upper half of a float: __nv_bfloat16 and __nv_bfloat162.
#pragma once

// Programs rely on getting half as well.
#include "cuda_fp16.h"

#define __CUDA_BF16_TYPES_EXIST__

#define __Format __rewarp::Bfloat16Format
#define __REWARP_TYPE(suffix) __nv_bfloat16##suffix
#define __REWARP_NAME(prefix, suffix) prefix##bfloat16##suffix
#ifndef __CUDA_NO_BFLOAT16_CONVERSIONS__
#define __REWARP_HAS_CONVERSIONS
#endif
#ifndef __CUDA_NO_BFLOAT16_OPERATORS__
#define __REWARP_HAS_OPERATORS
#endif
#ifndef __CUDA_NO_BFLOAT162_OPERATORS__
#define __REWARP_HAS_PAIR_OPERATORS
#endif
#include "detail/float16.h"

__host__ __device__ inline __nv_bfloat162 __bfloat162bfloat162(__nv_bfloat16 a) { return {a, a}; }

using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;

#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0x0000)
#define CUDART_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define CUDART_MIN_DENORM_BF16 __ushort_as_bfloat16(0x0001)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7fff)
