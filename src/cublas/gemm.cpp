// The many spellings of the general product.

#include <type_traits>

#include "cublas/product.h"

namespace rewarp::cublas {
namespace {

template <class T>
constexpr cudaDataType kType = std::is_same_v<T, __half>      ? CUDA_R_16F
                               : std::is_same_v<T, float>     ? CUDA_R_32F
                               : std::is_same_v<T, double>    ? CUDA_R_64F
                               : std::is_same_v<T, cuComplex> ? CUDA_C_32F
                                                              : CUDA_C_64F;

cudaDataType scaleOf(cudaDataType compute) {
  return compute == CUDA_C_32F ? CUDA_R_32F : compute == CUDA_C_64F ? CUDA_R_64F : compute;
}

/// The fast types only permit a product in less precision. An unknown type gets a scale that no product has.
cudaDataType scaleOf(cublasComputeType_t compute) {
  switch (compute) {
    case CUBLAS_COMPUTE_16F:
    case CUBLAS_COMPUTE_16F_PEDANTIC: return CUDA_R_16F;
    case CUBLAS_COMPUTE_32F:
    case CUBLAS_COMPUTE_32F_PEDANTIC:
    case CUBLAS_COMPUTE_32F_FAST_16F:
    case CUBLAS_COMPUTE_32F_FAST_16BF:
    case CUBLAS_COMPUTE_32F_FAST_TF32: return CUDA_R_32F;
    case CUBLAS_COMPUTE_64F:
    case CUBLAS_COMPUTE_64F_PEDANTIC: return CUDA_R_64F;
    case CUBLAS_COMPUTE_32I:
    case CUBLAS_COMPUTE_32I_PEDANTIC: return CUDA_R_32I;
  }
  return CUDA_R_8U;
}

/// A batch that is given as a list of addresses.
template <class T>
Operand listed(T* const* addresses, cudaDataType type, int leading) {
  return {static_cast<const void*>(addresses), type, leading, 0, true};
}

template <class T>
cublasStatus_t gemmStridedBatched(cublasHandle_t handle, cublasOperation_t opA, cublasOperation_t opB, int m, int n,
                                  int k, const T* alpha, const T* a, int lda, long long strideA, const T* b, int ldb,
                                  long long strideB, const T* beta, T* c, int ldc, long long strideC, int batches) {
  return cublasGemmStridedBatchedEx(handle, opA, opB, m, n, k, alpha, a, kType<T>, lda, strideA, b, kType<T>, ldb,
                                    strideB, beta, c, kType<T>, ldc, strideC, batches, kType<T>, CUBLAS_GEMM_DEFAULT);
}

template <class T>
cublasStatus_t gemmBatched(cublasHandle_t handle, cublasOperation_t opA, cublasOperation_t opB, int m, int n, int k,
                           const T* alpha, const T* const* a, int lda, const T* const* b, int ldb, const T* beta,
                           T* const* c, int ldc, int batches) {
  const Product product{
      opA, opB, m, n, k, listed(a, kType<T>, lda), listed(b, kType<T>, ldb), listed(c, kType<T>, ldc), batches};
  return multiply(handle, product, scaleOf(kType<T>), alpha, beta);
}

template <class T>
cublasStatus_t gemm(cublasHandle_t handle, cublasOperation_t opA, cublasOperation_t opB, int m, int n, int k,
                    const T* alpha, const T* a, int lda, const T* b, int ldb, const T* beta, T* c, int ldc) {
  return gemmStridedBatched(handle, opA, opB, m, n, k, alpha, a, lda, 0, b, ldb, 0, beta, c, ldc, 0, 1);
}

}  // namespace
}  // namespace rewarp::cublas

using namespace rewarp::cublas;

#define TYPED(letter)                             \
  REWARP_EXPORT(letter##gemm, gemm)               \
  REWARP_EXPORT(letter##gemmBatched, gemmBatched) \
  REWARP_EXPORT(letter##gemmStridedBatched, gemmStridedBatched)

TYPED(H)
TYPED(S)
TYPED(D)
TYPED(C)
TYPED(Z)

#define SHAPE cublasHandle_t handle, cublasOperation_t opA, cublasOperation_t opB, int m, int n, int k

#define MIXED(Compute)                                                                                                 \
  cublasStatus_t cublasGemmEx(SHAPE, const void* alpha, const void* a, cudaDataType typeA, int lda, const void* b,     \
                              cudaDataType typeB, int ldb, const void* beta, void* c, cudaDataType typeC, int ldc,     \
                              Compute compute, cublasGemmAlgo_t) {                                                     \
    const Product product{opA, opB, m, n, k, {a, typeA, lda}, {b, typeB, ldb}, {c, typeC, ldc}};                       \
    return multiply(handle, product, scaleOf(compute), alpha, beta);                                                   \
  }                                                                                                                    \
  cublasStatus_t cublasGemmBatchedEx(SHAPE, const void* alpha, const void* const* a, cudaDataType typeA, int lda,      \
                                     const void* const* b, cudaDataType typeB, int ldb, const void* beta,              \
                                     void* const* c, cudaDataType typeC, int ldc, int batches, Compute compute,        \
                                     cublasGemmAlgo_t) {                                                               \
    const Product product{opA,    opB, m, n, k, listed(a, typeA, lda), listed(b, typeB, ldb), listed(c, typeC, ldc),   \
                          batches};                                                                                    \
    return multiply(handle, product, scaleOf(compute), alpha, beta);                                                   \
  }                                                                                                                    \
  cublasStatus_t cublasGemmStridedBatchedEx(SHAPE, const void* alpha, const void* a, cudaDataType typeA, int lda,      \
                                            long long strideA, const void* b, cudaDataType typeB, int ldb,             \
                                            long long strideB, const void* beta, void* c, cudaDataType typeC, int ldc, \
                                            long long strideC, int batches, Compute compute, cublasGemmAlgo_t) {       \
    const Product product{                                                                                             \
        opA, opB, m, n, k, {a, typeA, lda, strideA}, {b, typeB, ldb, strideB}, {c, typeC, ldc, strideC}, batches};     \
    return multiply(handle, product, scaleOf(compute), alpha, beta);                                                   \
  }

MIXED(cublasComputeType_t)
MIXED(cudaDataType)

cublasStatus_t cublasSgemmEx(SHAPE, const float* alpha, const void* a, cudaDataType typeA, int lda, const void* b,
                             cudaDataType typeB, int ldb, const float* beta, void* c, cudaDataType typeC, int ldc) {
  // A complex product would read two floats from each scalar.
  if (typeC == CUDA_C_32F) return CUBLAS_STATUS_NOT_SUPPORTED;
  return multiply(handle, {opA, opB, m, n, k, {a, typeA, lda}, {b, typeB, ldb}, {c, typeC, ldc}}, CUDA_R_32F, alpha,
                  beta);
}
