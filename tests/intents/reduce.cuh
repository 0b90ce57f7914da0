#pragma once

#include <cfloat>

struct Sum {
  __device__ float operator()(float a, float b) const { return a + b; }
};

struct Max {
  __device__ float operator()(float a, float b) const { return fmaxf(a, b); }
};

template <typename Op>
__device__ float warpAll(float value, Op op) {
  for (int mask = 16; mask > 0; mask >>= 1) value = op(value, __shfl_xor_sync(0xffffffff, value, mask));
  return value;
}

template <typename Op>
__device__ float blockAll(float value, Op op, float identity) {
  __shared__ float ofWarp[32];
  const int lane = threadIdx.x % 32;
  value = warpAll(value, op);
  if (lane == 0) ofWarp[threadIdx.x / 32] = value;
  __syncthreads();
  value = lane < blockDim.x / 32 ? ofWarp[lane] : identity;
  __syncthreads();
  return warpAll(value, op);
}
