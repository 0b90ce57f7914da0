// The products of ATen's typed layer over cuBLAS. Matrices are column-major.
#pragma once

#include <ATen/OpMathType.h>
#include <ATen/cuda/CUDAContext.h>

#include <type_traits>

namespace at::cuda::blas {

template <typename T>
void bgemm(char transa, char transb, int64_t m, int64_t n, int64_t k, opmath_type<T> alpha, const T* a, int64_t lda,
           int64_t strideA, const T* b, int64_t ldb, int64_t strideB, opmath_type<T> beta, T* c, int64_t ldc,
           int64_t strideC, int64_t batches) {
  constexpr bool kIsDouble = std::is_same_v<T, double>;
  static_assert(kIsDouble || std::is_same_v<opmath_type<T>, float>, "rewarp multiplies only real floating-point types");
  constexpr cudaDataType kType = kIsDouble                  ? CUDA_R_64F
                                 : std::is_same_v<T, float> ? CUDA_R_32F
                                 : std::is_same_v<T, Half>  ? CUDA_R_16F
                                                            : CUDA_R_16BF;
  const auto operation = [](char letter) { return letter == 'n' || letter == 'N' ? CUBLAS_OP_N : CUBLAS_OP_T; };
  TORCH_CUDABLAS_CHECK(
      cublasGemmStridedBatchedEx(getCurrentCUDABlasHandle(), operation(transa), operation(transb), m, n, k, &alpha, a,
                                 kType, lda, strideA, b, kType, ldb, strideB, &beta, c, kType, ldc, strideC, batches,
                                 kIsDouble ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
}

template <typename T>
void gemm(char transa, char transb, int64_t m, int64_t n, int64_t k, opmath_type<T> alpha, const T* a, int64_t lda,
          const T* b, int64_t ldb, opmath_type<T> beta, T* c, int64_t ldc) {
  bgemm<T>(transa, transb, m, n, k, alpha, a, lda, 0, b, ldb, 0, beta, c, ldc, 0, 1);
}

}  // namespace at::cuda::blas
