// Routines on symmetric, Hermitian and triangular matrices.

#include "cublas/openblas.h"
#include "library/parallel.h"

namespace rewarp::cublas {
namespace {

int orderOf(cublasSideMode_t side, int m, int n) { return side == CUBLAS_SIDE_LEFT ? m : n; }

/// A square matrix on the left acts on each column by itself, and one on the right on each row. Calls
/// `work(row, column, rows, columns)` for such panels of an m by n matrix.
template <class PanelWork>
void forEachPanel(cublasSideMode_t side, int m, int n, const PanelWork& work) {
  const int64_t order = orderOf(side, m, n);
  library::forEachSlice(orderOf(side, n, m), 256, order * order, [&](int64_t first, int count) {
    side == CUBLAS_SIDE_LEFT ? work(0, first, m, count) : work(first, 0, count, n);
  });
}

template <auto kBlas, class T>
cublasStatus_t symm(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t uplo, int m, int n, const T* alpha,
                    const T* a, int lda, const T* b, int ldb, const T* beta, T* c, int ldc) {
  const bool valid =
      areValid(side, uplo, m, n, alpha, beta) && holds(lda, orderOf(side, m, n)) && holds(ldb, m) && holds(ldc, m);
  return enqueue(handle, valid, [=, alpha = Scalar(handle, alpha), beta = Scalar(handle, beta)] {
    forEachPanel(side, m, n, [&](int64_t row, int64_t column, int rows, int columns) {
      kBlas(CblasColMajor, toBlas(side), toBlas(uplo), rows, columns, argument(*alpha), a, lda, b + row + column * ldb,
            ldb, argument(*beta), c + row + column * ldc, ldc);
    });
  });
}

/// A complex update is transposed if it is symmetric, and adjoint if it is Hermitian, which a real Beta shows.
template <class T, class Beta>
bool isUpdate(cublasOperation_t op) {
  return isValid(op) && (!kIsComplex<T> || op != (kIsComplex<Beta> ? CUBLAS_OP_C : CUBLAS_OP_T));
}

template <auto kBlas, class Beta, class T>
cublasStatus_t syrk(cublasHandle_t handle, cublasFillMode_t uplo, cublasOperation_t op, int n, int k, const Beta* alpha,
                    const T* a, int lda, const Beta* beta, T* c, int ldc) {
  const bool valid =
      areValid(uplo, n, k, alpha, beta) && isUpdate<T, Beta>(op) && holds(lda, op, n, k) && holds(ldc, n);
  return enqueue(handle, valid, [=, alpha = Scalar(handle, alpha), beta = Scalar(handle, beta)] {
    kBlas(CblasColMajor, toBlas(uplo), toBlas(op), n, k, argument(*alpha), a, lda, argument(*beta), c, ldc);
  });
}

template <auto kBlas, class Beta, class T>
cublasStatus_t syr2k(cublasHandle_t handle, cublasFillMode_t uplo, cublasOperation_t op, int n, int k, const T* alpha,
                     const T* a, int lda, const T* b, int ldb, const Beta* beta, T* c, int ldc) {
  const bool valid = areValid(uplo, n, k, alpha, beta) && isUpdate<T, Beta>(op) && holds(lda, op, n, k) &&
                     holds(ldb, op, n, k) && holds(ldc, n);
  return enqueue(handle, valid, [=, alpha = Scalar(handle, alpha), beta = Scalar(handle, beta)] {
    kBlas(CblasColMajor, toBlas(uplo), toBlas(op), n, k, argument(*alpha), a, lda, b, ldb, argument(*beta), c, ldc);
  });
}

/// How a triangular matrix multiplies or divides an m by n one.
struct Triangular {
  cublasSideMode_t side;
  cublasFillMode_t uplo;
  cublasOperation_t op;
  cublasDiagType_t diag;
  int m, n, lda, ldb;

  bool valid() const {
    return areValid(side, uplo, op, diag, m, n) && holds(lda, orderOf(side, m, n)) && holds(ldb, m);
  }

  template <auto kBlas, class T>
  void applyInPlace(const T& alpha, const T* a, T* b) const {
    forEachPanel(side, m, n, [&](int64_t row, int64_t column, int rows, int columns) {
      kBlas(CblasColMajor, toBlas(side), toBlas(uplo), toBlas(op), toBlas(diag), rows, columns, argument(alpha), a, lda,
            b + row + column * ldb, ldb);
    });
  }
};

/// Unlike BLAS's, cuBLAS's trmm writes to a third matrix.
template <auto kBlas, class T>
cublasStatus_t trmm(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t uplo, cublasOperation_t op,
                    cublasDiagType_t diag, int m, int n, const T* alpha, const T* a, int lda, const T* b, int ldb, T* c,
                    int ldc) {
  const Triangular shape{side, uplo, op, diag, m, n, lda, ldc};
  return enqueue(handle, shape.valid() && isValid(alpha) && holds(ldb, m), [=, alpha = Scalar(handle, alpha)] {
    if (b != c && !isZero(*alpha)) {
      for (int64_t column = 0; column < n; ++column) std::copy_n(b + column * ldb, m, c + column * ldc);
    }
    shape.applyInPlace<kBlas>(*alpha, a, c);
  });
}

template <auto kBlas, class T>
cublasStatus_t trsm(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t uplo, cublasOperation_t op,
                    cublasDiagType_t diag, int m, int n, const T* alpha, const T* a, int lda, T* b, int ldb) {
  const Triangular shape{side, uplo, op, diag, m, n, lda, ldb};
  return enqueue(handle, shape.valid() && isValid(alpha),
                 [=, alpha = Scalar(handle, alpha)] { shape.applyInPlace<kBlas>(*alpha, a, b); });
}

template <auto kBlas, class T>
cublasStatus_t trsmBatched(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t uplo, cublasOperation_t op,
                           cublasDiagType_t diag, int m, int n, const T* alpha, const T* const* a, int lda, T* const* b,
                           int ldb, int batches) {
  const Triangular shape{side, uplo, op, diag, m, n, lda, ldb};
  return enqueue(handle, shape.valid() && areValid(alpha, batches), [=, alpha = Scalar(handle, alpha)] {
    library::forEach(batches, 1.0 * m * n * orderOf(side, m, n),
                     [&](int64_t batch) { shape.applyInPlace<kBlas>(*alpha, a[batch], b[batch]); });
  });
}

}  // namespace
}  // namespace rewarp::cublas

using namespace rewarp::cublas;

REWARP_EXPORT_ALL(symm, symm, symm)
REWARP_EXPORT_COMPLEX(hemm, symm, hemm)
REWARP_EXPORT_ALL(syrk, syrk, syrk)
REWARP_EXPORT_COMPLEX(herk, syrk, herk)
REWARP_EXPORT_ALL(syr2k, syr2k, syr2k)
REWARP_EXPORT_COMPLEX(her2k, syr2k, her2k)
REWARP_EXPORT_ALL(trmm, trmm, trmm)
REWARP_EXPORT_ALL(trsm, trsm, trsm)
REWARP_EXPORT_ALL(trsmBatched, trsmBatched, trsm)
