// Routines on vectors. As in the reference BLAS, a length below 1 is no error: there is nothing to do.

#include "cublas/openblas.h"

namespace rewarp::cublas {
namespace {

template <auto kBlas, class T>
cublasStatus_t axpy(cublasHandle_t handle, int n, const T* alpha, const T* x, int incx, T* y, int incy) {
  return enqueue(handle, isValid(alpha),
                 [=, alpha = Scalar(handle, alpha)] { kBlas(n, argument(*alpha), x, incx, y, incy); });
}

template <auto kBlas, class Alpha, class T>
cublasStatus_t scal(cublasHandle_t handle, int n, const Alpha* alpha, T* x, int incx) {
  return enqueue(handle, isValid(alpha), [=, alpha = Scalar(handle, alpha)] { kBlas(n, argument(*alpha), x, incx); });
}

/// copy and swap.
template <auto kBlas, class X, class Y>
cublasStatus_t exchange(cublasHandle_t handle, int n, X* x, int incx, Y* y, int incy) {
  return enqueue(handle, true, [=] { kBlas(n, x, incx, y, incy); });
}

template <auto kBlas, class T>
cublasStatus_t dot(cublasHandle_t handle, int n, const T* x, int incx, const T* y, int incy, T* result) {
  return enqueueForResult(handle, isValid(result), [=] {
    if constexpr (kIsComplex<T>) {
      kBlas(n, x, incx, y, incy, result);
    } else {
      *result = kBlas(n, x, incx, y, incy);
    }
  });
}

/// asum, nrm2, amax and amin. cuBLAS counts positions from 1, and CBLAS from 0.
template <auto kBlas, class T, class Result>
cublasStatus_t measure(cublasHandle_t handle, int n, const T* x, int incx, Result* result) {
  return enqueueForResult(handle, isValid(result), [=] {
    *result = n > 0 && incx > 0 ? kBlas(n, x, incx) + (std::is_integral_v<Result> ? 1 : 0) : 0;
  });
}

template <auto kBlas, class T>
cublasStatus_t rot(cublasHandle_t handle, int n, T* x, int incx, T* y, int incy, const T* c, const T* s) {
  return enqueue(handle, areValid(c, s),
                 [=, c = Scalar(handle, c), s = Scalar(handle, s)] { kBlas(n, x, incx, y, incy, *c, *s); });
}

template <auto kBlas, class T>
cublasStatus_t rotg(cublasHandle_t handle, T* a, T* b, T* c, T* s) {
  return enqueueForResult(handle, areValid(a, b, c, s), [=] { kBlas(a, b, c, s); });
}

}  // namespace
}  // namespace rewarp::cublas

using namespace rewarp::cublas;

#define MEASURES(letter, prefix, blasPrefix)                     \
  REWARP_EXPORT(I##letter##amax, measure<cblas_i##letter##amax>) \
  REWARP_EXPORT(I##letter##amin, measure<cblas_i##letter##amin>) \
  REWARP_EXPORT(prefix##asum, measure<cblas_##blasPrefix##asum>) \
  REWARP_EXPORT(prefix##nrm2, measure<cblas_##blasPrefix##nrm2>)

MEASURES(s, S, s)
MEASURES(d, D, d)
MEASURES(c, Sc, sc)
MEASURES(z, Dz, dz)
REWARP_EXPORT_ALL(axpy, axpy, axpy)
REWARP_EXPORT_ALL(scal, scal, scal)
REWARP_EXPORT(Csscal, scal<cblas_csscal>)
REWARP_EXPORT(Zdscal, scal<cblas_zdscal>)
REWARP_EXPORT_ALL(copy, exchange, copy)
REWARP_EXPORT_ALL(swap, exchange, swap)
REWARP_EXPORT_REAL(dot, dot, dot)
REWARP_EXPORT_COMPLEX(dotu, dot, dotu_sub)
REWARP_EXPORT_COMPLEX(dotc, dot, dotc_sub)
REWARP_EXPORT_REAL(rot, rot, rot)
REWARP_EXPORT_REAL(rotg, rotg, rotg)
