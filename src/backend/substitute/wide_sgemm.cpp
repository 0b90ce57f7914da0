#include "backend/substitute/wide_sgemm.h"

#include <algorithm>
#include <array>

#include "machine/cpu_parameters.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace rewarp::substitute {

#ifdef __x86_64__
namespace {

/// A tile's sums take 24 of the 32 registers.
constexpr int kRows = 6;
constexpr int kVectors = 4;
constexpr int kLanes = 16;
constexpr int kColumns = kVectors * kLanes;

struct Tile {
  const float* a;
  int64_t pitchOfA;
  const float* panel;  ///< `depth` rows of kColumns.
  int depth;
  float* c;
  int64_t pitch;
  int columns;
  float alpha, beta;
};

/// Which lanes of a vector of a panel's row exist.
__mmask16 lanesOf(int vector, int columns) { return (1U << std::clamp(columns - vector * kLanes, 0, kLanes)) - 1; }

[[gnu::target("avx512f")]] void pack(const float* b, int64_t pitch, int depth, int columns, float* panels) {
  for (int64_t k = 0; k < depth; ++k) {
    for (int64_t first = 0; first < columns; first += kColumns) {
      for (int v = 0; v < kVectors; ++v) {
        _mm512_store_ps(panels + first * depth + k * kColumns + v * kLanes,
                        _mm512_maskz_loadu_ps(lanesOf(v, columns - first), b + k * pitch + first + v * kLanes));
      }
    }
  }
}

template <int kHeight>
[[gnu::target("avx512f")]] void multiplyTile(const Tile& t) {
  __m512 sums[kHeight][kVectors] = {};
#pragma GCC unroll 24
  for (int i = 0; i < kHeight * kVectors; ++i) __builtin_prefetch(t.c + i / kVectors * t.pitch + i % kVectors * kLanes);
#pragma GCC unroll 4
  for (int64_t k = 0; k < t.depth; ++k) {
#pragma GCC unroll 24
    for (int i = 0; i < kHeight * kVectors; ++i) {
      __m512& sum = sums[i / kVectors][i % kVectors];
      sum = _mm512_fmadd_ps(_mm512_set1_ps(t.a[i / kVectors * t.pitchOfA + k]),
                            _mm512_load_ps(t.panel + k * kColumns + i % kVectors * kLanes), sum);
    }
  }
  const Tile own = t;
#pragma GCC unroll 24
  for (int i = 0; i < kHeight * kVectors; ++i) {
    float* c = own.c + i / kVectors * own.pitch + i % kVectors * kLanes;
    const __mmask16 lanes = lanesOf(i % kVectors, own.columns);
    __m512 result = _mm512_mul_ps(sums[i / kVectors][i % kVectors], _mm512_set1_ps(own.alpha));
    if (own.beta != 0) result = _mm512_fmadd_ps(_mm512_set1_ps(own.beta), _mm512_maskz_loadu_ps(lanes, c), result);
    _mm512_mask_storeu_ps(c, lanes, result);
  }
}

constexpr std::array kByHeight{multiplyTile<1>, multiplyTile<2>, multiplyTile<3>,
                               multiplyTile<4>, multiplyTile<5>, multiplyTile<kRows>};

}  // namespace

bool tryWideSgemm(int rows, int columns, int depth, float alpha, blas::Factor<float> a, blas::Factor<float> b,
                  float beta, float* c, int pitch, Worker& worker) {
  if (a.isTransposed || b.isTransposed || columns < kColumns || !__builtin_cpu_supports("avx512f")) return false;
  const auto packedDepth = static_cast<int>(worker.job().panelDepth);
  const int64_t packedColumns = machine::hostParameters().panelColumns;
  auto* panels = worker.scratch<float>(Worker::Buffer::Panels, std::min(depth, packedDepth) * packedColumns);
  for (int64_t done = 0; done < depth; done += packedDepth) {
    const int steps = std::min<int>(packedDepth, depth - done);
    for (int64_t left = 0; left < columns; left += packedColumns) {
      const int width = std::min<int>(packedColumns, columns - left);
      pack(b.data + done * b.pitch + left, b.pitch, steps, width, panels);
      for (int64_t row = 0; row < rows; row += kRows) {
        for (int first = 0; first < width; first += kColumns) {
          kByHeight[std::min<int>(kRows, rows - row) - 1](
              {a.data + row * a.pitch + done, a.pitch, panels + first * steps, steps, c + row * pitch + left + first,
               pitch, width - first, alpha, done == 0 ? beta : 1});
        }
      }
    }
  }
  return true;
}
#else
bool tryWideSgemm(int, int, int, float, blas::Factor<float>, blas::Factor<float>, float, float*, int, Worker&) {
  return false;
}
#endif

}  // namespace rewarp::substitute
