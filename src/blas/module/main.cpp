#include <cblas.h>

#include "blas/routines.h"

namespace rewarp::blas {
namespace {

template <typename T, auto kRoutine>
void gemm(int rows, int columns, int depth, T alpha, Factor<T> a, Factor<T> b, T beta, T* c, int pitch) {
  kRoutine(CblasRowMajor, a.isTransposed ? CblasTrans : CblasNoTrans, b.isTransposed ? CblasTrans : CblasNoTrans, rows,
           columns, depth, alpha, a.data, a.pitch, b.data, b.pitch, beta, c, pitch);
}

}  // namespace

extern "C" [[gnu::visibility("default")]] const Routines rewarpBlasRoutines{gemm<float, cblas_sgemm>,
                                                                            gemm<double, cblas_dgemm>};

}  // namespace rewarp::blas
