#pragma once

#include "common.cuh"

/// A block for each chunk of each row. Only a sum may have empty rows.
template <typename T>
__global__ void reduceChunks(unsigned op, const T* __restrict__ x, T* __restrict__ y, unsigned columns,
                             unsigned chunks) {
  const T* row = x + blockIdx.x / chunks * columns;
  const unsigned begin = blockIdx.x % chunks * kChunk, end = min(begin + kChunk, columns);
  T value = op == kAdd ? T(0) : row[begin];
  for (unsigned i = begin + threadIdx.x; i < end; i += kThreads) value = combine(op, value, row[i]);
  value = acrossBlock(op, value);
  if (threadIdx.x == 0) y[blockIdx.x] = value;
}

/// `totals` has, for each chunk but the last, the sum up to its end. `y` may be `x`.
template <typename T>
__global__ void scanChunks(const T* x, const T* totals, T* y, unsigned n, unsigned isExclusive) {
  __shared__ T sums[kThreads];
  const unsigned t = threadIdx.x, each = kChunk / kThreads;
  const unsigned begin = blockIdx.x * kChunk + t * each, end = min(begin + each, n);
  T sum = 0;
  for (unsigned i = begin; i < end; ++i) sum = plus(sum, x[i]);
  for (unsigned step = 1; step < kThreads; step *= 2) {
    sums[t] = sum;
    __syncthreads();
    if (t >= step) sum = plus(sums[t - step], sum);
    __syncthreads();
  }
  sums[t] = sum;
  __syncthreads();
  sum = plus(blockIdx.x > 0 ? totals[blockIdx.x - 1] : T(0), t > 0 ? sums[t - 1] : T(0));
  for (unsigned i = begin; i < end; ++i) {
    const T next = plus(sum, x[i]);
    y[i] = isExclusive ? sum : next;
    sum = next;
  }
}

#define INSTANTIATE(T)                                                                                            \
  template __global__ void reduceChunks<T>(unsigned, const T* __restrict__, T* __restrict__, unsigned, unsigned); \
  template __global__ void scanChunks<T>(const T*, const T*, T*, unsigned, unsigned);
INSTANTIATE(float)
INSTANTIATE(int)
INSTANTIATE(unsigned)
