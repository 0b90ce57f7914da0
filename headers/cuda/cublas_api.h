// cuBLAS's types, and the calls that manage a handle or move data. Names and values are cuBLAS's.
#pragma once

// Helper headers, such as those of the CUDA samples, test for this.
#define CUBLAS_API_H_

#include <stdint.h>

#include "cuComplex.h"
#include "driver_types.h"
#include "library_types.h"

#ifdef __cplusplus
#include "cuda_bf16.h"
#include "cuda_fp16.h"
#endif

#define CUBLAS_VER_MAJOR 12
#define CUBLAS_VER_MINOR 4
#define CUBLAS_VER_PATCH 0
#define CUBLAS_VER_BUILD 0
#define CUBLAS_VERSION (CUBLAS_VER_MAJOR * 10000 + CUBLAS_VER_MINOR * 100 + CUBLAS_VER_PATCH)
#define CUBLASAPI
#define CUBLASWINAPI

typedef struct cublasContext* cublasHandle_t;
typedef cudaDataType cublasDataType_t;

typedef enum {
  CUBLAS_STATUS_SUCCESS = 0,
  CUBLAS_STATUS_NOT_INITIALIZED = 1,
  CUBLAS_STATUS_ALLOC_FAILED = 3,
  CUBLAS_STATUS_INVALID_VALUE = 7,
  CUBLAS_STATUS_ARCH_MISMATCH = 8,
  CUBLAS_STATUS_MAPPING_ERROR = 11,
  CUBLAS_STATUS_EXECUTION_FAILED = 13,
  CUBLAS_STATUS_INTERNAL_ERROR = 14,
  CUBLAS_STATUS_NOT_SUPPORTED = 15,
  CUBLAS_STATUS_LICENSE_ERROR = 16,
} cublasStatus_t;

typedef enum { CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C, CUBLAS_OP_CONJG, CUBLAS_OP_HERMITAN = 2 } cublasOperation_t;
typedef enum { CUBLAS_FILL_MODE_LOWER, CUBLAS_FILL_MODE_UPPER, CUBLAS_FILL_MODE_FULL } cublasFillMode_t;
typedef enum { CUBLAS_DIAG_NON_UNIT, CUBLAS_DIAG_UNIT } cublasDiagType_t;
typedef enum { CUBLAS_SIDE_LEFT, CUBLAS_SIDE_RIGHT } cublasSideMode_t;
typedef enum { CUBLAS_POINTER_MODE_HOST, CUBLAS_POINTER_MODE_DEVICE } cublasPointerMode_t;
typedef enum { CUBLAS_ATOMICS_NOT_ALLOWED, CUBLAS_ATOMICS_ALLOWED } cublasAtomicsMode_t;

// clang-format off
#define __REWARP_ALGORITHMS(suffix)                                                                               \
  CUBLAS_GEMM_ALGO0##suffix, CUBLAS_GEMM_ALGO1##suffix, CUBLAS_GEMM_ALGO2##suffix, CUBLAS_GEMM_ALGO3##suffix,     \
  CUBLAS_GEMM_ALGO4##suffix, CUBLAS_GEMM_ALGO5##suffix, CUBLAS_GEMM_ALGO6##suffix, CUBLAS_GEMM_ALGO7##suffix,     \
  CUBLAS_GEMM_ALGO8##suffix, CUBLAS_GEMM_ALGO9##suffix, CUBLAS_GEMM_ALGO10##suffix, CUBLAS_GEMM_ALGO11##suffix,   \
  CUBLAS_GEMM_ALGO12##suffix, CUBLAS_GEMM_ALGO13##suffix, CUBLAS_GEMM_ALGO14##suffix, CUBLAS_GEMM_ALGO15##suffix
typedef enum {
  CUBLAS_GEMM_DFALT = -1, CUBLAS_GEMM_DEFAULT = -1, __REWARP_ALGORITHMS(),
  CUBLAS_GEMM_ALGO16, CUBLAS_GEMM_ALGO17, CUBLAS_GEMM_ALGO18, CUBLAS_GEMM_ALGO19,
  CUBLAS_GEMM_ALGO20, CUBLAS_GEMM_ALGO21, CUBLAS_GEMM_ALGO22, CUBLAS_GEMM_ALGO23,
  CUBLAS_GEMM_DFALT_TENSOR_OP = 99, CUBLAS_GEMM_DEFAULT_TENSOR_OP = 99, __REWARP_ALGORITHMS(_TENSOR_OP),
} cublasGemmAlgo_t;
#undef __REWARP_ALGORITHMS
// clang-format on

typedef enum {
  CUBLAS_DEFAULT_MATH = 0,
  CUBLAS_TENSOR_OP_MATH = 1,
  CUBLAS_PEDANTIC_MATH = 2,
  CUBLAS_TF32_TENSOR_OP_MATH = 3,
  CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION = 16,
} cublasMath_t;

typedef enum {
  CUBLAS_COMPUTE_16F = 64,
  CUBLAS_COMPUTE_16F_PEDANTIC = 65,
  CUBLAS_COMPUTE_32F = 68,
  CUBLAS_COMPUTE_32F_PEDANTIC = 69,
  CUBLAS_COMPUTE_64F = 70,
  CUBLAS_COMPUTE_64F_PEDANTIC = 71,
  CUBLAS_COMPUTE_32I = 72,
  CUBLAS_COMPUTE_32I_PEDANTIC = 73,
  CUBLAS_COMPUTE_32F_FAST_16F = 74,
  CUBLAS_COMPUTE_32F_FAST_16BF = 75,
  CUBLAS_COMPUTE_32F_FAST_TF32 = 77,
} cublasComputeType_t;

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

cublasStatus_t cublasCreate(cublasHandle_t* handle);
cublasStatus_t cublasDestroy(cublasHandle_t handle);
cublasStatus_t cublasGetVersion(cublasHandle_t handle, int* version);
cublasStatus_t cublasGetProperty(libraryPropertyType property, int* value);
const char* cublasGetStatusName(cublasStatus_t status);
const char* cublasGetStatusString(cublasStatus_t status);

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream);
cublasStatus_t cublasGetStream(cublasHandle_t handle, cudaStream_t* stream);
cublasStatus_t cublasSetPointerMode(cublasHandle_t handle, cublasPointerMode_t mode);
cublasStatus_t cublasGetPointerMode(cublasHandle_t handle, cublasPointerMode_t* mode);
cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode);
cublasStatus_t cublasGetMathMode(cublasHandle_t handle, cublasMath_t* mode);
cublasStatus_t cublasSetAtomicsMode(cublasHandle_t handle, cublasAtomicsMode_t mode);
cublasStatus_t cublasGetAtomicsMode(cublasHandle_t handle, cublasAtomicsMode_t* mode);
cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* workspace, size_t bytes);

// Programs also call these by the names of NVIDIA's symbols.
#define __REWARP_ALSO_V2(name) extern __typeof__(cublas##name) cublas##name##_v2 __asm__("cublas" #name);
// clang-format off
__REWARP_ALSO_V2(Create) __REWARP_ALSO_V2(Destroy) __REWARP_ALSO_V2(GetVersion) __REWARP_ALSO_V2(SetWorkspace)
__REWARP_ALSO_V2(SetStream) __REWARP_ALSO_V2(GetStream) __REWARP_ALSO_V2(SetPointerMode) __REWARP_ALSO_V2(GetPointerMode)
// clang-format on
#undef __REWARP_ALSO_V2

#define __REWARP_VECTOR int n, int elementSize, const void *from, int incFrom, void *to, int incTo
#define __REWARP_MATRIX int rows, int columns, int elementSize, const void *from, int ldFrom, void *to, int ldTo
        cublasStatus_t cublasSetVector(__REWARP_VECTOR);
cublasStatus_t cublasGetVector(__REWARP_VECTOR);
cublasStatus_t cublasSetMatrix(__REWARP_MATRIX);
cublasStatus_t cublasGetMatrix(__REWARP_MATRIX);
cublasStatus_t cublasSetVectorAsync(__REWARP_VECTOR, cudaStream_t stream);
cublasStatus_t cublasGetVectorAsync(__REWARP_VECTOR, cudaStream_t stream);
cublasStatus_t cublasSetMatrixAsync(__REWARP_MATRIX, cudaStream_t stream);
cublasStatus_t cublasGetMatrixAsync(__REWARP_MATRIX, cudaStream_t stream);
#undef __REWARP_VECTOR
#undef __REWARP_MATRIX

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#include "detail/cublas/left_out.h"
#include "detail/cublas/routines.h"
