// Row-wise softmax, one warp to a row, with the host code that a GPU build would use.
#include <cuda_runtime.h>

#include <cfloat>

constexpr int kRowsPerBlock = 4;

template <typename Combine>
__device__ float acrossWarp(float value, Combine combine) {
  for (int bit = 16; bit > 0; bit /= 2) value = combine(value, __shfl_xor_sync(0xffffffff, value, bit));
  return value;
}

__global__ void softmax(const float* __restrict__ x, float* __restrict__ y, int rows, int cols) {
  const int row = blockIdx.x * kRowsPerBlock + threadIdx.y;
  if (row >= rows) return;
  x += static_cast<size_t>(row) * cols;
  y += static_cast<size_t>(row) * cols;

  float peak = -FLT_MAX;
  for (int c = threadIdx.x; c < cols; c += warpSize) peak = fmaxf(peak, x[c]);
  peak = acrossWarp(peak, [](float a, float b) { return fmaxf(a, b); });

  float sum = 0.0f;
  for (int c = threadIdx.x; c < cols; c += warpSize) {
    y[c] = expf(x[c] - peak);
    sum += y[c];
  }
  sum = acrossWarp(sum, [](float a, float b) { return a + b; });

  for (int c = threadIdx.x; c < cols; c += warpSize) y[c] /= sum;
}

void launchSoftmax(const float* x, float* y, int rows, int cols, cudaStream_t stream) {
  const dim3 block(32, kRowsPerBlock);
  softmax<<<(rows + kRowsPerBlock - 1) / kRowsPerBlock, block, 0, stream>>>(x, y, rows, cols);
}
