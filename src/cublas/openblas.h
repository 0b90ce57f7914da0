#pragma once

#include <cblas.h>

#include <algorithm>
#include <complex>
#include <type_traits>

#include "cublas/handle.h"

// NOLINTBEGIN(bugprone-macro-parentheses): `function` is a template.
/// Export a template, instantiated with OpenBLAS's routine `blas`, for each real, complex or any element type.
#define REWARP_EXPORT_REAL(name, function, blas) \
  REWARP_EXPORT(S##name, function<cblas_s##blas>) REWARP_EXPORT(D##name, function<cblas_d##blas>)
#define REWARP_EXPORT_COMPLEX(name, function, blas) \
  REWARP_EXPORT(C##name, function<cblas_c##blas>) REWARP_EXPORT(Z##name, function<cblas_z##blas>)
#define REWARP_EXPORT_ALL(name, function, blas) \
  REWARP_EXPORT_REAL(name, function, blas) REWARP_EXPORT_COMPLEX(name, function, blas)
// NOLINTEND(bugprone-macro-parentheses)

/// cuBLAS's arguments in OpenBLAS's terms. OpenBLAS prints what it finds illegal, so each call checks them first.
namespace rewarp::cublas {

template <class T>
constexpr bool kIsComplex = std::is_same_v<T, cuComplex> || std::is_same_v<T, cuDoubleComplex>;

/// CBLAS takes a real scalar by value, and a complex one by address.
template <class T>
auto argument(const T& scalar) {
  if constexpr (kIsComplex<T>) {
    return &scalar;
  } else {
    return scalar;
  }
}

/// The element as a type with arithmetic.
template <class T>
auto number(const T& element) {
  if constexpr (kIsComplex<T>) {
    return std::complex(element.x, element.y);
  } else {
    return element;
  }
}

template <class T>
bool isZero(const T& element) {
  return number(element) == number(T{});
}

inline bool isValid(cublasOperation_t op) { return unsigned{op} <= CUBLAS_OP_C; }
inline bool isValid(cublasFillMode_t uplo) { return unsigned{uplo} <= CUBLAS_FILL_MODE_UPPER; }
inline bool isValid(cublasDiagType_t diag) { return unsigned{diag} <= CUBLAS_DIAG_UNIT; }
inline bool isValid(cublasSideMode_t side) { return unsigned{side} <= CUBLAS_SIDE_RIGHT; }
inline bool isValid(int size) { return size >= 0; }
inline bool isValid(const void* pointer) { return pointer != nullptr; }

template <class... Arguments>
bool areValid(Arguments... arguments) {
  return (isValid(arguments) && ...);
}

/// Whether columns that are `ld` apart have room for that many rows.
inline bool holds(int ld, int rows) { return ld >= std::max(1, rows); }

/// The same for a matrix that has this shape once `op` is applied.
inline bool holds(int ld, cublasOperation_t op, int rows, int columns) {
  return holds(ld, op == CUBLAS_OP_N ? rows : columns);
}

inline CBLAS_TRANSPOSE toBlas(cublasOperation_t op) {
  return op == CUBLAS_OP_N ? CblasNoTrans : op == CUBLAS_OP_T ? CblasTrans : CblasConjTrans;
}
inline CBLAS_UPLO toBlas(cublasFillMode_t uplo) { return uplo == CUBLAS_FILL_MODE_LOWER ? CblasLower : CblasUpper; }
inline CBLAS_DIAG toBlas(cublasDiagType_t diag) { return diag == CUBLAS_DIAG_UNIT ? CblasUnit : CblasNonUnit; }
inline CBLAS_SIDE toBlas(cublasSideMode_t side) { return side == CUBLAS_SIDE_LEFT ? CblasLeft : CblasRight; }

/// Where element (row, column) of op(A) lies in A.
inline int64_t offsetOf(cublasOperation_t op, int ld, int64_t row, int64_t column) {
  return op == CUBLAS_OP_N ? row + column * ld : column + row * ld;
}

}  // namespace rewarp::cublas
