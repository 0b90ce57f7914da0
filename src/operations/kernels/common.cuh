#pragma once

#include "constants.h"

using namespace rewarp::kernels;

__device__ inline unsigned threadIndex() { return blockIdx.x * blockDim.x + threadIdx.x; }

__device__ inline float plus(float a, float b) { return a + b; }
__device__ inline unsigned plus(unsigned a, unsigned b) { return a + b; }
__device__ inline int plus(int a, int b) { return int(unsigned(a) + unsigned(b)); }

/// `op` is kAdd, kMin or kMax. A NaN wins.
template <typename T>
__device__ T combine(unsigned op, T a, T b) {
  const bool takesB = b != b || (op == kMin ? b < a : a < b);
  return op == kAdd ? plus(a, b) : takesB ? b : a;
}

/// Every thread of the block calls it, and gets the result.
template <typename T>
__device__ T acrossBlock(unsigned op, T value) {
  __shared__ T partial[kThreads];
  const unsigned t = threadIdx.x;
  partial[t] = value;
  __syncthreads();
  for (unsigned step = kThreads / 2; step > 0; step /= 2) {
    if (t < step) partial[t] = combine(op, partial[t], partial[t + step]);
    __syncthreads();
  }
  value = partial[0];
  __syncthreads();
  return value;
}
