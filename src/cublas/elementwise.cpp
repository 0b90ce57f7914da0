// geam and dgmm, which BLAS does not have.

#include <bit>

#include "cublas/openblas.h"
#include "library/parallel.h"

namespace rewarp::cublas {
namespace {

/// Sets each element of C to `value(row, column)`. A few columns go together, so that the cache lines of a transposed
/// operand are used up while they are near.
template <class T, class Value>
void fill(int m, int n, T* c, int ldc, const Value& value) {
  constexpr int kEdge = 32;
  library::forEachSlice(n, kEdge, m, [&](int64_t first, int count) {
    for (int64_t top = 0; top < m; top += kEdge) {
      for (int64_t column = first; column < first + count; ++column) {
        for (int64_t row = top; row < std::min<int64_t>(m, top + kEdge); ++row) {
          c[row + column * ldc] = std::bit_cast<T>(value(row, column));
        }
      }
    }
  });
}

/// An element of scale * op(A). Where the scale is zero, A need not exist.
template <class T>
auto term(const T& scale, cublasOperation_t op, const T* a, int lda, int64_t row, int64_t column) {
  if (isZero(scale)) return number(T{});
  auto element = number(a[offsetOf(op, lda, row, column)]);
  if constexpr (kIsComplex<T>) {
    if (op == CUBLAS_OP_C) element = std::conj(element);
  }
  return number(scale) * element;
}

template <class T>
cublasStatus_t geam(cublasHandle_t handle, cublasOperation_t opA, cublasOperation_t opB, int m, int n, const T* alpha,
                    const T* a, int lda, const T* beta, const T* b, int ldb, T* c, int ldc) {
  const auto isOperand = [&](const T* matrix, cublasOperation_t op, int ld) {
    return isValid(op) && holds(ld, op, m, n) && (c == nullptr || matrix != c || (op == CUBLAS_OP_N && ld == ldc));
  };
  const bool valid = areValid(m, n, alpha, beta) && holds(ldc, m) && isOperand(a, opA, lda) && isOperand(b, opB, ldb);
  return enqueue(handle, valid, [=, alpha = Scalar(handle, alpha), beta = Scalar(handle, beta)] {
    fill(m, n, c, ldc, [=, alpha = *alpha, beta = *beta](int64_t row, int64_t column) {
      return term(alpha, opA, a, lda, row, column) + term(beta, opB, b, ldb, row, column);
    });
  });
}

template <class T>
cublasStatus_t dgmm(cublasHandle_t handle, cublasSideMode_t side, int m, int n, const T* a, int lda, const T* x,
                    int incx, T* c, int ldc) {
  return enqueue(handle, areValid(side, m, n) && holds(lda, m) && holds(ldc, m), [=] {
    const bool left = side == CUBLAS_SIDE_LEFT;
    const int64_t start = incx < 0 ? (left ? m : n) - 1 : 0;
    fill(m, n, c, ldc, [=](int64_t row, int64_t column) {
      return number(a[row + column * lda]) * number(x[((left ? row : column) - start) * incx]);
    });
  });
}

}  // namespace
}  // namespace rewarp::cublas

using namespace rewarp::cublas;

#define ELEMENTWISE(letter) REWARP_EXPORT(letter##geam, geam) REWARP_EXPORT(letter##dgmm, dgmm)
ELEMENTWISE(S)
ELEMENTWISE(D)
ELEMENTWISE(C)
ELEMENTWISE(Z)
