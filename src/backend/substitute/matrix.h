#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "backend/substitute/tiles.h"
#include "ir/type.h"

namespace rewarp::substitute {

/// Floats of any type, with any strides.
struct Matrix {
  std::byte* data;
  ir::Type type;
  int64_t rowStride;
  int64_t columnStride;

  /// The part that starts at this element.
  Matrix from(int64_t row, int64_t column) const {
    return {data + (row * rowStride + column * columnStride) * sizeOf(type), type, rowStride, columnStride};
  }
  Matrix transposed() const { return {data, type, columnStride, rowStride}; }
};

/// c = alpha a b + beta c. Unlike in BLAS, a zero times NaN is NaN; only without beta is c not read.
struct Product {
  Matrix a, b, c;
  int64_t rows, columns, depth;
  ir::Type type = ir::Type::F32;  ///< Of the arithmetic: f32 or f64.
  double alpha = 1;
  std::optional<double> beta;
};

/// On this thread. Whatever BLAS cannot use where it lies passes through the worker's buffers.
void multiply(const Product& product, Worker& worker);

/// Rounds dense rows into `to`.
void storeRows(const float* values, int64_t rows, int64_t columns, const Matrix& to);

bool isFinite(const Matrix& matrix, int64_t rows, int64_t columns);

}  // namespace rewarp::substitute
