// The commonest of cuBLAS, declared so that the host code beside a kernel parses. Names and values are cuBLAS's.
#pragma once

#include <stdint.h>

#include "cuda_bf16.h"
#include "cuda_fp16.h"
#include "driver_types.h"
#include "library_types.h"

typedef struct cublasContext* cublasHandle_t;

enum cublasStatus_t {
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
};
enum cublasOperation_t { CUBLAS_OP_N = 0, CUBLAS_OP_T = 1, CUBLAS_OP_C = 2 };
enum cublasPointerMode_t { CUBLAS_POINTER_MODE_HOST = 0, CUBLAS_POINTER_MODE_DEVICE = 1 };
enum cublasGemmAlgo_t { CUBLAS_GEMM_DEFAULT = -1, CUBLAS_GEMM_DEFAULT_TENSOR_OP = 99 };
enum cublasMath_t {
  CUBLAS_DEFAULT_MATH = 0,
  CUBLAS_TENSOR_OP_MATH = 1,
  CUBLAS_PEDANTIC_MATH = 2,
  CUBLAS_TF32_TENSOR_OP_MATH = 3,
};
enum cublasComputeType_t {
  CUBLAS_COMPUTE_16F = 64,
  CUBLAS_COMPUTE_32F = 68,
  CUBLAS_COMPUTE_64F = 70,
  CUBLAS_COMPUTE_32I = 72,
  CUBLAS_COMPUTE_32F_FAST_16F = 74,
  CUBLAS_COMPUTE_32F_FAST_16BF = 75,
  CUBLAS_COMPUTE_32F_FAST_TF32 = 77,
};

cublasStatus_t cublasCreate(cublasHandle_t* handle);
cublasStatus_t cublasDestroy(cublasHandle_t handle);
cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream);
cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode);
cublasStatus_t cublasSetPointerMode(cublasHandle_t handle, cublasPointerMode_t mode);
const char* cublasGetStatusName(cublasStatus_t status);
const char* cublasGetStatusString(cublasStatus_t status);

#define __REWARP_PRODUCT cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, int m, int n, int k

#define __REWARP_GEMM(letter, T)                                                                                  \
  cublasStatus_t cublas##letter##gemm(__REWARP_PRODUCT, const T* alpha, const T* a, int lda, const T* b, int ldb, \
                                      const T* beta, T* c, int ldc);                                              \
  cublasStatus_t cublas##letter##gemmBatched(__REWARP_PRODUCT, const T* alpha, const T* const* a, int lda,        \
                                             const T* const* b, int ldb, const T* beta, T* const* c, int ldc,     \
                                             int batches);                                                        \
  cublasStatus_t cublas##letter##gemmStridedBatched(__REWARP_PRODUCT, const T* alpha, const T* a, int lda,        \
                                                    long long strideA, const T* b, int ldb, long long strideB,    \
                                                    const T* beta, T* c, int ldc, long long strideC, int batches);

#define __REWARP_VECTOR_BLAS(letter, T)                                                                             \
  cublasStatus_t cublas##letter##gemv(cublasHandle_t handle, cublasOperation_t trans, int m, int n, const T* alpha, \
                                      const T* a, int lda, const T* x, int incx, const T* beta, T* y, int incy);    \
  cublasStatus_t cublas##letter##axpy(cublasHandle_t handle, int n, const T* alpha, const T* x, int incx, T* y,     \
                                      int incy);                                                                    \
  cublasStatus_t cublas##letter##dot(cublasHandle_t handle, int n, const T* x, int incx, const T* y, int incy,      \
                                     T* result);                                                                    \
  cublasStatus_t cublas##letter##copy(cublasHandle_t handle, int n, const T* x, int incx, T* y, int incy);          \
  cublasStatus_t cublas##letter##scal(cublasHandle_t handle, int n, const T* alpha, T* x, int incx);                \
  cublasStatus_t cublas##letter##nrm2(cublasHandle_t handle, int n, const T* x, int incx, T* result);

// The type of the computation may be given as a cudaDataType too.
#define __REWARP_MIXED_GEMM(Compute)                                                                                \
  cublasStatus_t cublasGemmEx(__REWARP_PRODUCT, const void* alpha, const void* a, cudaDataType typeA, int lda,      \
                              const void* b, cudaDataType typeB, int ldb, const void* beta, void* c,                \
                              cudaDataType typeC, int ldc, Compute compute, cublasGemmAlgo_t algorithm);            \
  cublasStatus_t cublasGemmStridedBatchedEx(                                                                        \
      __REWARP_PRODUCT, const void* alpha, const void* a, cudaDataType typeA, int lda, long long strideA,           \
      const void* b, cudaDataType typeB, int ldb, long long strideB, const void* beta, void* c, cudaDataType typeC, \
      int ldc, long long strideC, int batches, Compute compute, cublasGemmAlgo_t algorithm);

__REWARP_GEMM(H, __half)
__REWARP_GEMM(S, float)
__REWARP_GEMM(D, double)
__REWARP_VECTOR_BLAS(S, float)
__REWARP_VECTOR_BLAS(D, double)
__REWARP_MIXED_GEMM(cublasComputeType_t)
__REWARP_MIXED_GEMM(cudaDataType)

#undef __REWARP_PRODUCT
#undef __REWARP_GEMM
#undef __REWARP_VECTOR_BLAS
#undef __REWARP_MIXED_GEMM
