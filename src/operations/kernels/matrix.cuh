#pragma once

#include "common.cuh"

/// Where a thread stands in a matrix that has a block for each tile.
struct TilePlace {
  __device__ explicit TilePlace(unsigned columns) {
    const unsigned across = (columns + kTile - 1) / kTile;
    top = blockIdx.x / across * kTile;
    left = blockIdx.x % across * kTile;
  }

  unsigned top, left;
  unsigned x = threadIdx.x, y = threadIdx.y;
};

__global__ void transpose(const void* __restrict__ from, void* __restrict__ to, unsigned rows, unsigned columns) {
  __shared__ unsigned tile[kTile][kTile + 1];
  const auto [top, left, x, y] = TilePlace(columns);
  for (unsigned r = y; r < kTile; r += kTileRows) {
    if (top + r < rows && left + x < columns) {
      tile[r][x] = static_cast<const unsigned*>(from)[(top + r) * columns + left + x];
    }
  }
  __syncthreads();
  for (unsigned r = y; r < kTile; r += kTileRows) {
    if (left + r < columns && top + x < rows) static_cast<unsigned*>(to)[(left + r) * rows + top + x] = tile[x][r];
  }
}

__global__ void matmul(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c, unsigned m,
                       unsigned n, unsigned k) {
  constexpr unsigned kEach = kTile / kTileRows;
  __shared__ float tileA[kTile][kTile], tileB[kTile][kTile];
  const auto [top, left, x, y] = TilePlace(n);
  float sums[kEach] = {};
  for (unsigned start = 0; start < k; start += kTile) {
    for (unsigned r = y; r < kTile; r += kTileRows) {
      tileA[r][x] = top + r < m && start + x < k ? a[(top + r) * k + start + x] : 0;
      tileB[r][x] = start + r < k && left + x < n ? b[(start + r) * n + left + x] : 0;
    }
    __syncthreads();
    for (unsigned i = 0; i < min(kTile, k - start); ++i) {
      for (unsigned r = 0; r < kEach; ++r) sums[r] += tileA[y * kEach + r][i] * tileB[i][x];
    }
    __syncthreads();
  }
  for (unsigned r = 0; r < kEach; ++r) {
    const unsigned row = top + y * kEach + r;
    if (row < m && left + x < n) c[row * n + left + x] = sums[r];
  }
}
