#include "backend/substitute/matrix.h"

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstdlib>
#include <type_traits>
#include <vector>

#include "backend/substitute/wide_sgemm.h"
#include "blas/routines.h"
#include "support/half.h"

namespace rewarp::substitute {
namespace {

/// Bounds the buffers, and the time between looks at the clock. OpenBLAS's own steps of 320 and 384 divide it.
constexpr int64_t kDepthAtOnce = 1920;

template <typename T>
struct Native {
  using Stored = T;
  static constexpr ir::Type kType = sizeof(T) == sizeof(float) ? ir::Type::F32 : ir::Type::F64;

  T decode(T value) const { return value; }
  T encode(double value) const { return static_cast<T>(value); }
};

template <float (*kDecode)(uint16_t), uint16_t (*kEncode)(double)>
struct Half {
  using Stored = uint16_t;

  float decode(uint16_t bits) const { return table[bits]; }
  uint16_t encode(double value) const { return kEncode(value); }

  static const float* decoded() {
    static float values[UINT16_MAX + 1];
    [[maybe_unused]] static const float* const kFilled =
        std::ranges::generate(values, [bits = uint16_t{0}]() mutable { return kDecode(bits++); });
    return values;
  }

  const float* table = decoded();
};

/// Calls `visit(format, element, index)` on each element of a matrix, in row-major order.
template <typename Visit>
void forEachElement(const Matrix& matrix, int64_t rows, int64_t columns, const Visit& visit) {
  const auto walk = [&]<typename Format>(const Format format) {
    const int64_t stride = matrix.columnStride;
    for (int64_t row = 0; row < rows; ++row) {
      auto* start = reinterpret_cast<typename Format::Stored*>(matrix.from(row, 0).data);
      for (int64_t column = 0; column < columns; ++column)
        visit(format, start[column * stride], row * columns + column);
    }
  };
  switch (matrix.type) {
    case ir::Type::F16: return walk(Half<decodeFloat16, encodeFloat16>());
    case ir::Type::BF16: return walk(Half<decodeBFloat16, encodeBFloat16>());
    case ir::Type::F32: return walk(Native<float>());
    default: return walk(Native<double>());
  }
}

bool runsAlongColumns(const Matrix& matrix, int64_t rows, int64_t columns) {
  return rows > 1 && (columns == 1 || std::abs(matrix.rowStride) < std::abs(matrix.columnStride));
}

/// The distance between rows, if BLAS can use the matrix as it is.
template <typename T>
std::optional<int> pitchOf(const Matrix& matrix, int64_t rows, int64_t columns) {
  const int64_t pitch = rows == 1 ? columns : matrix.rowStride;
  const bool isDense = columns == 1 || matrix.columnStride == 1;
  if (matrix.type != Native<T>::kType || !isDense || pitch < columns || pitch > INT_MAX) return std::nullopt;
  return static_cast<int>(pitch);
}

template <typename T>
blas::Factor<T> factorOf(Matrix matrix, int64_t rows, int64_t columns, Worker& worker, Worker::Buffer buffer) {
  const bool isTransposed = runsAlongColumns(matrix, rows, columns);
  if (isTransposed) {
    matrix = matrix.transposed();
    std::swap(rows, columns);
  }
  if (const std::optional<int> pitch = pitchOf<T>(matrix, rows, columns)) {
    return {reinterpret_cast<const T*>(matrix.data), *pitch, isTransposed};
  }
  T* copy = worker.scratch<T>(buffer, rows * columns);
  forEachElement(matrix, rows, columns, [copy](auto format, auto element, int64_t index) {
    copy[index] = static_cast<T>(format.decode(element));
  });
  return {copy, static_cast<int>(columns), isTransposed};
}

template <typename T>
void callBlas(blas::Gemm<T>* gemm, const Product& p, T alpha, T beta, T* c, int pitch, Worker& worker) {
  for (int64_t done = 0; done < p.depth && !worker.isLate(); done += kDepthAtOnce) {
    const int64_t depth = std::min(kDepthAtOnce, p.depth - done);
    const auto a = factorOf<T>(p.a.from(0, done), p.rows, depth, worker, Worker::Buffer::Left);
    const auto b = factorOf<T>(p.b.from(done, 0), depth, p.columns, worker, Worker::Buffer::Right);
    if constexpr (std::is_same_v<T, float>) {
      if (tryWideSgemm(p.rows, p.columns, depth, alpha, a, b, done == 0 ? beta : 1, c, pitch, worker)) continue;
    }
    gemm(p.rows, p.columns, depth, alpha, a, b, done == 0 ? beta : 1, c, pitch);
  }
}

template <typename T>
void multiplyIn(blas::Gemm<T>* gemm, const Product& p, Worker& worker) {
  const auto alpha = static_cast<T>(p.alpha), beta = static_cast<T>(p.beta.value_or(0));
  // BLAS skips what a zero multiplies, and scales partial sums, whose infinities may cancel where the whole has none.
  const bool keepsMeaning = alpha != 0 && std::isfinite(alpha) && (!p.beta || beta != 0);
  if (const std::optional<int> pitch = pitchOf<T>(p.c, p.rows, p.columns); pitch && keepsMeaning) {
    return callBlas<T>(gemm, p, alpha, beta, reinterpret_cast<T*>(p.c.data), *pitch, worker);
  }
  T* sums = worker.scratch<T>(Worker::Buffer::Sums, p.rows * p.columns);
  callBlas<T>(gemm, p, 1, 0, sums, p.columns, worker);
  forEachElement(p.c, p.rows, p.columns, [=, adds = p.beta.has_value()](auto format, auto& element, int64_t index) {
    element = format.encode(adds ? alpha * sums[index] + beta * format.decode(element) : alpha * sums[index]);
  });
}

}  // namespace

void multiply(const Product& product, Worker& worker) {
  Product p = product;
  if (runsAlongColumns(p.c, p.rows, p.columns)) {
    p.a = product.b.transposed();
    p.b = product.a.transposed();
    p.c = product.c.transposed();
    std::swap(p.rows, p.columns);
  }
  const blas::Routines& routines = blas::routines();
  p.type == ir::Type::F64 ? multiplyIn(routines.dgemm, p, worker) : multiplyIn(routines.sgemm, p, worker);
}

void storeRows(const float* values, int64_t rows, int64_t columns, const Matrix& to) {
  forEachElement(to, rows, columns,
                 [values](auto format, auto& element, int64_t index) { element = format.encode(values[index]); });
}

bool isFinite(const Matrix& matrix, int64_t rows, int64_t columns) {
  bool finite = true;
  forEachElement(matrix, rows, columns,
                 [&](auto format, auto element, int64_t) { finite &= std::isfinite(format.decode(element)); });
  return finite;
}

}  // namespace rewarp::substitute
