#pragma once

#include <cstdint>

#include "cublas/handle.h"

namespace rewarp::cublas {

/// A batch of matrices of one shape.
struct Operand {
  const void* data;
  cudaDataType type;
  int ld;
  int64_t stride = 0;     ///< In elements, from one matrix to the next.
  bool indirect = false;  ///< `data` holds a pointer to each matrix.

  template <class T>
  T* matrix(int64_t batch) const {
    void* start = const_cast<void*>(data);
    return indirect ? static_cast<T**>(start)[batch] : static_cast<T*>(start) + batch * stride;
  }
};

/// C = alpha op(A) op(B) + beta C, where C is m by n.
struct Product {
  cublasOperation_t opA, opB;
  int m, n, k;
  Operand a, b, c;
  int batches = 1;
};

/// `scale` is the type of alpha and beta, or of their two parts where C is complex.
cublasStatus_t multiply(cublasHandle_t handle, const Product& product, cudaDataType scale, const void* alpha,
                        const void* beta);

}  // namespace rewarp::cublas
