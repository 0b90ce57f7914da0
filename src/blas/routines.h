#pragma once

namespace rewarp::blas {

/// A row-major matrix, whose rows are `pitch` elements apart, or its transpose.
template <typename T>
struct Factor {
  const T* data;
  int pitch;
  bool isTransposed;
};

/// c = alpha a b + beta c, on the calling thread. A zero alpha leaves a and b unread, and a zero beta c.
template <typename T>
using Gemm = void(int rows, int columns, int depth, T alpha, Factor<T> a, Factor<T> b, T beta, T* c, int pitch);

struct Routines {
  Gemm<float>* sgemm;
  Gemm<double>* dgemm;
};

/// OpenBLAS is large, so it is in a module of its own, which the first call loads. Throws an Unsupported Error if that
/// fails.
const Routines& routines();

}  // namespace rewarp::blas
