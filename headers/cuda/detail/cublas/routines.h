// The routines of cuBLAS that rewarp implements. The letters S, D, C and Z name the four element types.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

// clang-format off
#define __REWARP_ROUTINE(name, ...) \
  cublasStatus_t cublas##name(cublasHandle_t handle, __VA_ARGS__); \
  cublasStatus_t cublas##name##_v2(cublasHandle_t handle, __VA_ARGS__) __asm__("cublas" #name);
#define __REWARP_PRODUCT cublasOperation_t transa, cublasOperation_t transb, int m, int n, int k
#define __REWARP_TRIANGLE cublasFillMode_t uplo, cublasOperation_t trans, cublasDiagType_t diag

// Shapes that several routines share. T is the element; Alpha and Real are it or its real part.
#define __REWARP_DOT(name, T) __REWARP_ROUTINE(name, int n, const T* x, int incx, const T* y, int incy, T* result)
#define __REWARP_SCAL(name, T, Alpha) __REWARP_ROUTINE(name, int n, const Alpha* alpha, T* x, int incx)
#define __REWARP_MEASURE(name, T, Result) __REWARP_ROUTINE(name, int n, const T* x, int incx, Result* result)
#define __REWARP_GER(name, T) \
  __REWARP_ROUTINE(name, int m, int n, const T* alpha, const T* x, int incx, const T* y, int incy, T* a, int lda)
#define __REWARP_SYMM(name, T) \
  __REWARP_ROUTINE(name, cublasSideMode_t side, cublasFillMode_t uplo, int m, int n, const T* alpha, const T* a, \
                   int lda, const T* b, int ldb, const T* beta, T* c, int ldc)
#define __REWARP_RANK_K(prefix, T, Real) \
  __REWARP_ROUTINE(prefix##rk, cublasFillMode_t uplo, cublasOperation_t trans, int n, int k, const Real* alpha, \
                   const T* a, int lda, const Real* beta, T* c, int ldc) \
  __REWARP_ROUTINE(prefix##r2k, cublasFillMode_t uplo, cublasOperation_t trans, int n, int k, const T* alpha, \
                   const T* a, int lda, const T* b, int ldb, const Real* beta, T* c, int ldc)
#define __REWARP_SELF_ADJOINT(prefix, T, Real) \
  __REWARP_ROUTINE(prefix##mv, cublasFillMode_t uplo, int n, const T* alpha, const T* a, int lda, const T* x, \
                   int incx, const T* beta, T* y, int incy) \
  __REWARP_ROUTINE(prefix##r, cublasFillMode_t uplo, int n, const Real* alpha, const T* x, int incx, T* a, int lda) \
  __REWARP_ROUTINE(prefix##r2, cublasFillMode_t uplo, int n, const T* alpha, const T* x, int incx, const T* y, \
                   int incy, T* a, int lda)

#define __REWARP_GEMM(L, T) \
  __REWARP_ROUTINE(L##gemm, __REWARP_PRODUCT, const T* alpha, const T* a, int lda, const T* b, int ldb, \
                   const T* beta, T* c, int ldc) \
  __REWARP_ROUTINE(L##gemmBatched, __REWARP_PRODUCT, const T* alpha, const T* const* a, int lda, const T* const* b, \
                   int ldb, const T* beta, T* const* c, int ldc, int batches) \
  __REWARP_ROUTINE(L##gemmStridedBatched, __REWARP_PRODUCT, const T* alpha, const T* a, int lda, long long strideA, \
                   const T* b, int ldb, long long strideB, const T* beta, T* c, int ldc, long long strideC, int batches)

// `l` is the letter in lower case, and `measure` the prefix of a routine with a real result.
#define __REWARP_ANY(L, l, measure, T, Real) \
  __REWARP_MEASURE(I##l##amax, T, int) \
  __REWARP_MEASURE(I##l##amin, T, int) \
  __REWARP_MEASURE(measure##asum, T, Real) \
  __REWARP_MEASURE(measure##nrm2, T, Real) \
  __REWARP_SCAL(L##scal, T, T) \
  __REWARP_ROUTINE(L##axpy, int n, const T* alpha, const T* x, int incx, T* y, int incy) \
  __REWARP_ROUTINE(L##copy, int n, const T* x, int incx, T* y, int incy) \
  __REWARP_ROUTINE(L##swap, int n, T* x, int incx, T* y, int incy) \
  __REWARP_ROUTINE(L##gemv, cublasOperation_t trans, int m, int n, const T* alpha, const T* a, int lda, const T* x, \
                   int incx, const T* beta, T* y, int incy) \
  __REWARP_ROUTINE(L##trmv, __REWARP_TRIANGLE, int n, const T* a, int lda, T* x, int incx) \
  __REWARP_ROUTINE(L##trsv, __REWARP_TRIANGLE, int n, const T* a, int lda, T* x, int incx) \
  __REWARP_GEMM(L, T) \
  __REWARP_SYMM(L##symm, T) \
  __REWARP_RANK_K(L##sy, T, T) \
  __REWARP_ROUTINE(L##trmm, cublasSideMode_t side, __REWARP_TRIANGLE, int m, int n, const T* alpha, const T* a, \
                   int lda, const T* b, int ldb, T* c, int ldc) \
  __REWARP_ROUTINE(L##trsm, cublasSideMode_t side, __REWARP_TRIANGLE, int m, int n, const T* alpha, const T* a, \
                   int lda, T* b, int ldb) \
  __REWARP_ROUTINE(L##trsmBatched, cublasSideMode_t side, __REWARP_TRIANGLE, int m, int n, const T* alpha, \
                   const T* const* a, int lda, T* const* b, int ldb, int batches) \
  __REWARP_ROUTINE(L##geam, cublasOperation_t transa, cublasOperation_t transb, int m, int n, const T* alpha, \
                   const T* a, int lda, const T* beta, const T* b, int ldb, T* c, int ldc) \
  __REWARP_ROUTINE(L##dgmm, cublasSideMode_t side, int m, int n, const T* a, int lda, const T* x, int incx, T* c, \
                   int ldc)

#define __REWARP_REAL(L, l, T) \
  __REWARP_ANY(L, l, L, T, T) \
  __REWARP_DOT(L##dot, T) \
  __REWARP_ROUTINE(L##rot, int n, T* x, int incx, T* y, int incy, const T* c, const T* s) \
  __REWARP_ROUTINE(L##rotg, T* a, T* b, T* c, T* s) \
  __REWARP_GER(L##ger, T) \
  __REWARP_SELF_ADJOINT(L##sy, T, T)

#define __REWARP_COMPLEX(L, l, measure, realScale, T, Real) \
  __REWARP_ANY(L, l, measure, T, Real) \
  __REWARP_DOT(L##dotu, T) \
  __REWARP_DOT(L##dotc, T) \
  __REWARP_SCAL(realScale, T, Real) \
  __REWARP_GER(L##geru, T) \
  __REWARP_GER(L##gerc, T) \
  __REWARP_SELF_ADJOINT(L##he, T, Real) \
  __REWARP_SYMM(L##hemm, T) \
  __REWARP_RANK_K(L##he, T, Real)

#define __REWARP_MIXED_GEMM(Compute) \
  __REWARP_ROUTINE(GemmEx, __REWARP_PRODUCT, const void* alpha, const void* a, cudaDataType typeA, int lda, \
                   const void* b, cudaDataType typeB, int ldb, const void* beta, void* c, cudaDataType typeC, int ldc, \
                   Compute compute, cublasGemmAlgo_t algorithm) \
  __REWARP_ROUTINE(GemmBatchedEx, __REWARP_PRODUCT, const void* alpha, const void* const* a, cudaDataType typeA, \
                   int lda, const void* const* b, cudaDataType typeB, int ldb, const void* beta, void* const* c, \
                   cudaDataType typeC, int ldc, int batches, Compute compute, cublasGemmAlgo_t algorithm) \
  __REWARP_ROUTINE(GemmStridedBatchedEx, __REWARP_PRODUCT, const void* alpha, const void* a, cudaDataType typeA, \
                   int lda, long long strideA, const void* b, cudaDataType typeB, int ldb, long long strideB, \
                   const void* beta, void* c, cudaDataType typeC, int ldc, long long strideC, int batches, \
                   Compute compute, cublasGemmAlgo_t algorithm)

__REWARP_REAL(S, s, float)
__REWARP_REAL(D, d, double)
__REWARP_COMPLEX(C, c, Sc, Csscal, cuComplex, float)
__REWARP_COMPLEX(Z, z, Dz, Zdscal, cuDoubleComplex, double)
__REWARP_MIXED_GEMM(cublasComputeType_t)
__REWARP_ROUTINE(SgemmEx, __REWARP_PRODUCT, const float* alpha, const void* a, cudaDataType typeA, int lda,
                 const void* b, cudaDataType typeB, int ldb, const float* beta, void* c, cudaDataType typeC, int ldc)

#ifdef __cplusplus
__REWARP_GEMM(H, __half)
}

// C++ may give the type of the computation as a cudaDataType too.
__REWARP_MIXED_GEMM(cudaDataType)
#endif
// clang-format on

#pragma GCC visibility pop

#undef __REWARP_ROUTINE
#undef __REWARP_PRODUCT
#undef __REWARP_TRIANGLE
#undef __REWARP_DOT
#undef __REWARP_SCAL
#undef __REWARP_MEASURE
#undef __REWARP_GER
#undef __REWARP_SYMM
#undef __REWARP_RANK_K
#undef __REWARP_SELF_ADJOINT
#undef __REWARP_GEMM
#undef __REWARP_ANY
#undef __REWARP_REAL
#undef __REWARP_COMPLEX
#undef __REWARP_MIXED_GEMM
