#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include <optional>

namespace {

/// With no stream, the copy ends before this returns.
cublasStatus_t copyMatrix(int rows, int columns, int elementSize, const void* from, int ldFrom, void* to, int ldTo,
                          std::optional<cudaStream_t> stream = std::nullopt) {
  if (rows < 0 || columns < 0 || elementSize <= 0 || ldFrom <= 0 || ldTo <= 0) return CUBLAS_STATUS_INVALID_VALUE;
  if (rows == 0 || columns == 0) return CUBLAS_STATUS_SUCCESS;
  const size_t size = elementSize;
  size_t width = rows * size, height = columns, fromPitch = ldFrom * size, toPitch = ldTo * size;
  if (ldFrom == rows && ldTo == rows) {
    width = fromPitch = toPitch = width * height;
    height = 1;
  }
  const cudaError_t error =
      stream ? cudaMemcpy2DAsync(to, toPitch, from, fromPitch, width, height, cudaMemcpyDefault, *stream)
             : cudaMemcpy2D(to, toPitch, from, fromPitch, width, height, cudaMemcpyDefault);
  return error == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_MAPPING_ERROR;
}

}  // namespace

// A vector is a matrix of one row.
#define TRANSFERS(verb)                                                                                              \
  cublasStatus_t cublas##verb##Vector(int n, int size, const void* from, int incFrom, void* to, int incTo) {         \
    return copyMatrix(1, n, size, from, incFrom, to, incTo);                                                         \
  }                                                                                                                  \
  cublasStatus_t cublas##verb##VectorAsync(int n, int size, const void* from, int incFrom, void* to, int incTo,      \
                                           cudaStream_t stream) {                                                    \
    return copyMatrix(1, n, size, from, incFrom, to, incTo, stream);                                                 \
  }                                                                                                                  \
  cublasStatus_t cublas##verb##Matrix(int m, int n, int size, const void* from, int ldFrom, void* to, int ldTo) {    \
    return copyMatrix(m, n, size, from, ldFrom, to, ldTo);                                                           \
  }                                                                                                                  \
  cublasStatus_t cublas##verb##MatrixAsync(int m, int n, int size, const void* from, int ldFrom, void* to, int ldTo, \
                                           cudaStream_t stream) {                                                    \
    return copyMatrix(m, n, size, from, ldFrom, to, ldTo, stream);                                                   \
  }

TRANSFERS(Set)
TRANSFERS(Get)
