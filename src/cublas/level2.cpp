// Routines on a matrix and vectors. The symmetric ones also stand for their Hermitian forms.

#include "cublas/openblas.h"
#include "library/parallel.h"

namespace rewarp::cublas {
namespace {

template <auto kBlas, class T>
cublasStatus_t gemv(cublasHandle_t handle, cublasOperation_t op, int m, int n, const T* alpha, const T* a, int lda,
                    const T* x, int incx, const T* beta, T* y, int incy) {
  const bool valid = areValid(op, m, n, alpha, beta) && holds(lda, m) && incx != 0 && incy != 0;
  return enqueue(handle, valid, [=, alpha = Scalar(handle, alpha), beta = Scalar(handle, beta)] {
    const bool plain = op == CUBLAS_OP_N;
    const int length = plain ? m : n, depth = plain ? n : m;
    library::forEachSlice(length, plain ? 1024 : 128, depth, [&](int first, int count) {
      // A vector with a negative increment starts at its last element.
      const int64_t lowest = incy > 0 ? first : length - first - count;
      kBlas(CblasColMajor, toBlas(op), plain ? count : m, plain ? n : count, argument(*alpha),
            a + offsetOf(op, lda, first, 0), lda, x, incx, argument(*beta), y + lowest * std::abs(incy), incy);
    });
  });
}

template <auto kBlas, class T>
cublasStatus_t ger(cublasHandle_t handle, int m, int n, const T* alpha, const T* x, int incx, const T* y, int incy,
                   T* a, int lda) {
  const bool valid = areValid(m, n, alpha) && holds(lda, m) && incx != 0 && incy != 0;
  return enqueue(handle, valid, [=, alpha = Scalar(handle, alpha)] {
    kBlas(CblasColMajor, m, n, argument(*alpha), x, incx, y, incy, a, lda);
  });
}

template <auto kBlas, class T>
cublasStatus_t symv(cublasHandle_t handle, cublasFillMode_t uplo, int n, const T* alpha, const T* a, int lda,
                    const T* x, int incx, const T* beta, T* y, int incy) {
  const bool valid = areValid(uplo, n, alpha, beta) && holds(lda, n) && incx != 0 && incy != 0;
  return enqueue(handle, valid, [=, alpha = Scalar(handle, alpha), beta = Scalar(handle, beta)] {
    kBlas(CblasColMajor, toBlas(uplo), n, argument(*alpha), a, lda, x, incx, argument(*beta), y, incy);
  });
}

template <auto kBlas, class Real, class T>
cublasStatus_t syr(cublasHandle_t handle, cublasFillMode_t uplo, int n, const Real* alpha, const T* x, int incx, T* a,
                   int lda) {
  const bool valid = areValid(uplo, n, alpha) && holds(lda, n) && incx != 0;
  return enqueue(handle, valid, [=, alpha = Scalar(handle, alpha)] {
    kBlas(CblasColMajor, toBlas(uplo), n, *alpha, x, incx, a, lda);
  });
}

template <auto kBlas, class T>
cublasStatus_t syr2(cublasHandle_t handle, cublasFillMode_t uplo, int n, const T* alpha, const T* x, int incx,
                    const T* y, int incy, T* a, int lda) {
  const bool valid = areValid(uplo, n, alpha) && holds(lda, n) && incx != 0 && incy != 0;
  return enqueue(handle, valid, [=, alpha = Scalar(handle, alpha)] {
    kBlas(CblasColMajor, toBlas(uplo), n, argument(*alpha), x, incx, y, incy, a, lda);
  });
}

/// trmv and trsv.
template <auto kBlas, class T>
cublasStatus_t triangular(cublasHandle_t handle, cublasFillMode_t uplo, cublasOperation_t op, cublasDiagType_t diag,
                          int n, const T* a, int lda, T* x, int incx) {
  const bool valid = areValid(uplo, op, diag, n) && holds(lda, n) && incx != 0;
  return enqueue(handle, valid,
                 [=] { kBlas(CblasColMajor, toBlas(uplo), toBlas(op), toBlas(diag), n, a, lda, x, incx); });
}

}  // namespace
}  // namespace rewarp::cublas

using namespace rewarp::cublas;

REWARP_EXPORT_ALL(gemv, gemv, gemv)
REWARP_EXPORT_REAL(ger, ger, ger)
REWARP_EXPORT_COMPLEX(geru, ger, geru)
REWARP_EXPORT_COMPLEX(gerc, ger, gerc)
REWARP_EXPORT_REAL(symv, symv, symv)
REWARP_EXPORT_COMPLEX(hemv, symv, hemv)
REWARP_EXPORT_REAL(syr, syr, syr)
REWARP_EXPORT_COMPLEX(her, syr, her)
REWARP_EXPORT_REAL(syr2, syr2, syr2)
REWARP_EXPORT_COMPLEX(her2, syr2, her2)
REWARP_EXPORT_ALL(trmv, triangular, trmv)
REWARP_EXPORT_ALL(trsv, triangular, trsv)
