#include "cublas/product.h"

#include <cmath>
#include <tuple>
#include <vector>

#include "cublas/openblas.h"
#include "library/parallel.h"
#include "support/half.h"
#include "support/rounding.h"

namespace rewarp::cublas {
namespace {

enum class Half : uint16_t {};
enum class BFloat16 : uint16_t {};

/// Elements that OpenBLAS lacks are multiplied in a wider type. For int8 that is double, in which the sums are exact.
template <class Wide, class T>
Wide widen(T element) {
  if constexpr (std::is_same_v<T, Half>)
    return decodeFloat16(static_cast<uint16_t>(element));
  else if constexpr (std::is_same_v<T, BFloat16>)
    return decodeBFloat16(static_cast<uint16_t>(element));
  else
    return element;
}

/// alpha * sum + beta * old. Where beta is zero, `old` may be anything.
template <class Out, class Scale, class Wide>
Out update(Scale alpha, Wide sum, Scale beta, Out old) {
  if constexpr (std::is_same_v<Out, int32_t>) {
    return static_cast<uint32_t>(alpha) * static_cast<uint32_t>(std::llrint(sum)) + static_cast<uint32_t>(beta) * old;
  } else {
    const float scale = widen<float>(beta);
    const float value = widen<float>(alpha) * sum + (scale == 0 ? 0 : scale * widen<float>(old));
    if constexpr (std::is_same_v<Out, Half>)
      return Half{encodeFloat16(value)};
    else if constexpr (std::is_same_v<Out, BFloat16>)
      return BFloat16{encodeBFloat16(value)};
    else
      return value;
  }
}

template <class T, class... Arguments>
void blasGemm(cublasOperation_t opA, cublasOperation_t opB, Arguments... arguments) {
  constexpr int kIndex = (kIsComplex<T> ? 2 : 0) + (sizeof(T) == (kIsComplex<T> ? 16 : 8) ? 1 : 0);
  const auto routine = std::get<kIndex>(std::make_tuple(cblas_sgemm, cblas_dgemm, cblas_cgemm, cblas_zgemm));
  routine(CblasColMajor, toBlas(opA), toBlas(opB), arguments...);
}

/// A part of one C.
struct Tile {
  int64_t batch, row, column;
  int rows, columns;
};

/// Each tile packs its rows of A and columns of B anew, so tiles are as large as still leaves enough of them to share.
/// They do not depend on the number of threads, so neither does the rounding.
template <class TileWork>
void forEachTile(const Product& product, const TileWork& work) {
  constexpr int kEnoughTiles = 32;
  int64_t edge = 1024;
  const auto along = [&](int size) { return divideUp(size, edge); };
  while (edge > 256 && along(product.m) * along(product.n) * product.batches < kEnoughTiles) edge /= 2;
  const int64_t down = along(product.m), across = along(product.n);
  const auto clip = [&](int64_t size) { return static_cast<int>(std::min(edge, size)); };
  library::forEach(down * across * product.batches, 1.0 * clip(product.m) * clip(product.n) * product.k,
                   [&](int64_t i) {
                     const int64_t row = i % down * edge, column = i / down % across * edge;
                     work(Tile{i / down / across, row, column, clip(product.m - row), clip(product.n - column)});
                   });
}

/// With a zero alpha, A and B need not exist.
template <class T>
void multiplyTile(const Product& p, const Tile& tile, const T& alpha, const T& beta) {
  const int k = isZero(alpha) ? 0 : p.k;
  const T* a = k == 0 ? nullptr : p.a.matrix<T>(tile.batch) + offsetOf(p.opA, p.a.ld, tile.row, 0);
  const T* b = k == 0 ? nullptr : p.b.matrix<T>(tile.batch) + offsetOf(p.opB, p.b.ld, 0, tile.column);
  T* c = p.c.matrix<T>(tile.batch) + tile.row + tile.column * p.c.ld;
  blasGemm<T>(p.opA, p.opB, tile.rows, tile.columns, k, argument(alpha), a, p.a.ld, b, p.b.ld, argument(beta), c,
              p.c.ld);
}

/// Copies what `op` makes a block of this shape, still untransposed, and returns the copy's leading dimension.
template <class Wide, class In>
int widenBlock(const In* from, int64_t ld, cublasOperation_t op, int rows, int columns, std::vector<Wide>& to) {
  if (op != CUBLAS_OP_N) std::swap(rows, columns);
  to.resize(rows * columns);
  for (int column = 0; column < columns; ++column) {
    std::transform(from + column * ld, from + column * ld + rows, &to[column * rows],
                   [](In x) { return widen<Wide>(x); });
  }
  return rows;
}

template <class In, class Out, class Scale>
void multiplyWidenedTile(const Product& p, const Tile& tile, Scale alpha, Scale beta) {
  using Wide = std::conditional_t<std::is_same_v<In, int8_t>, double, float>;
  constexpr int kDepth = 256;
  thread_local std::vector<Wide> a, b, sums;
  sums.assign(tile.rows * tile.columns, 0);
  for (int64_t done = 0; done < p.k && widen<Wide>(alpha) != 0; done += kDepth) {
    const int depth = std::min<int64_t>(kDepth, p.k - done);
    const int lda = widenBlock(p.a.matrix<In>(tile.batch) + offsetOf(p.opA, p.a.ld, tile.row, done), p.a.ld, p.opA,
                               tile.rows, depth, a);
    const int ldb = widenBlock(p.b.matrix<In>(tile.batch) + offsetOf(p.opB, p.b.ld, done, tile.column), p.b.ld, p.opB,
                               depth, tile.columns, b);
    blasGemm<Wide>(p.opA, p.opB, tile.rows, tile.columns, depth, 1, a.data(), lda, b.data(), ldb, 1, sums.data(),
                   tile.rows);
  }
  const Wide* sum = sums.data();
  for (int64_t column = tile.column; column < tile.column + tile.columns; ++column) {
    Out* c = p.c.matrix<Out>(tile.batch) + tile.row + column * p.c.ld;
    for (int row = 0; row < tile.rows; ++row) c[row] = update(alpha, *sum++, beta, c[row]);
  }
}

template <class In, class Out = In, class Scale = In>
Work workFor(cublasHandle_t handle, const Product& product, const void* alpha, const void* beta) {
  return [product, alpha = Scalar(handle, static_cast<const Scale*>(alpha)),
          beta = Scalar(handle, static_cast<const Scale*>(beta))] {
    forEachTile(product, [&](const Tile& tile) {
      if constexpr (sizeof(In) < sizeof(float)) {
        multiplyWidenedTile<In, Out>(product, tile, *alpha, *beta);
      } else {
        multiplyTile(product, tile, *alpha, *beta);
      }
    });
  };
}

struct Combination {
  cudaDataType in, out, scale;
  Work (*work)(cublasHandle_t, const Product&, const void*, const void*);
};

constexpr Combination kCombinations[] = {
    {CUDA_R_32F, CUDA_R_32F, CUDA_R_32F, workFor<float>},
    {CUDA_R_64F, CUDA_R_64F, CUDA_R_64F, workFor<double>},
    {CUDA_C_32F, CUDA_C_32F, CUDA_R_32F, workFor<cuComplex>},
    {CUDA_C_64F, CUDA_C_64F, CUDA_R_64F, workFor<cuDoubleComplex>},
    {CUDA_R_16F, CUDA_R_16F, CUDA_R_16F, workFor<Half>},
    {CUDA_R_16F, CUDA_R_16F, CUDA_R_32F, workFor<Half, Half, float>},
    {CUDA_R_16F, CUDA_R_32F, CUDA_R_32F, workFor<Half, float, float>},
    {CUDA_R_16BF, CUDA_R_16BF, CUDA_R_32F, workFor<BFloat16, BFloat16, float>},
    {CUDA_R_16BF, CUDA_R_32F, CUDA_R_32F, workFor<BFloat16, float, float>},
    {CUDA_R_8I, CUDA_R_32F, CUDA_R_32F, workFor<int8_t, float, float>},
    {CUDA_R_8I, CUDA_R_32I, CUDA_R_32I, workFor<int8_t, int32_t, int32_t>},
};

}  // namespace

cublasStatus_t multiply(cublasHandle_t handle, const Product& p, cudaDataType scale, const void* alpha,
                        const void* beta) {
  const bool valid = areValid(p.opA, p.opB, p.m, p.n, p.k, p.batches, alpha, beta) && holds(p.a.ld, p.opA, p.m, p.k) &&
                     holds(p.b.ld, p.opB, p.k, p.n) && holds(p.c.ld, p.m) &&
                     (p.c.data != nullptr || p.m == 0 || p.n == 0 || p.batches == 0);
  if (const cublasStatus_t status = check(handle, valid)) return status;
  for (const Combination& types : kCombinations) {
    if (p.a.type == types.in && p.b.type == types.in && p.c.type == types.out && scale == types.scale) {
      return enqueue(handle, valid, types.work(handle, p, alpha, beta));
    }
  }
  return CUBLAS_STATUS_NOT_SUPPORTED;
}

}  // namespace rewarp::cublas
