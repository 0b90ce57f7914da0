#include <cuda_fp16.h>

#include "reduce.cuh"

__global__ void rms_norm_no_weight(const float* x, float* y, int rows, int cols) {
  const int r = blockIdx.x * blockDim.x + threadIdx.x;
  if (r >= rows) return;
  float squares = 0;
  for (int c = 0; c < cols; ++c) squares += x[r * cols + c] * x[r * cols + c];
  const float rms = sqrtf(squares / cols + 1e-5f);
  for (int c = 0; c < cols; ++c) y[r * cols + c] = x[r * cols + c] / rms;
}

__global__ void rms_norm_half2(const __half2* x, const __half2* w, __half2* y, int cols, float eps) {
  const int pairs = cols / 2;
  x += blockIdx.x * pairs;
  y += blockIdx.x * pairs;
  float squares = 0;
  for (int i = threadIdx.x; i < pairs; i += blockDim.x) {
    const float2 v = __half22float2(x[i]);
    squares += v.x * v.x + v.y * v.y;
  }
  const float scale = rsqrtf(blockAll(squares, Sum(), 0.0f) / cols + eps);
  for (int i = threadIdx.x; i < pairs; i += blockDim.x) {
    const float2 v = __half22float2(x[i]);
    y[i] = __hmul2(__floats2half2_rn(v.x * scale, v.y * scale), w[i]);
  }
}

__global__ void rms_norm_reciprocal(const float* x, const float* w, float* y, int cols, float eps) {
  __shared__ float scale;
  const float share = 1.0f / cols;
  float squares = 0;
  for (int c = threadIdx.x; c < cols; c += 32) squares = fmaf(x[blockIdx.x * cols + c], x[blockIdx.x * cols + c], squares);
  squares = warpAll(squares, Sum());
  if (threadIdx.x == 0) scale = 1.0f / sqrtf(squares * share + eps);
  __syncthreads();
  for (int c = threadIdx.x; c < cols; c += 32) y[blockIdx.x * cols + c] = w[c] * (scale * x[blockIdx.x * cols + c]);
}

__global__ void layer_norm_with_statistics(const float* x, const float* w, const float* b, float* y, float* mean,
                                           float* rstd, int rows, int cols) {
  const int r = blockIdx.x * blockDim.x + threadIdx.x;
  if (r >= rows) return;
  const float* row = x + r * cols;
  float m = 0.0f, v = 0.0f;
  for (int c = 0; c < cols; c++) m += row[c];
  m /= cols;
  for (int c = 0; c < cols; c++) v += (row[c] - m) * (row[c] - m);
  const float s = 1.0f / sqrtf(v / cols + 1e-5f);
  for (int c = 0; c < cols; c++) y[r * cols + c] = s * (row[c] - m) * w[c] + b[c];
  mean[r] = m;
  rstd[r] = s;
}

__global__ void layer_norm_two_moments(const float* x, const float* w, const float* b, float* y, int cols, float eps) {
  const float* row = x + blockIdx.x * cols;
  float first = 0, second = 0;
  for (int c = threadIdx.x; c < cols; c += blockDim.x) {
    first += row[c];
    second += row[c] * row[c];
  }
  first = blockAll(first, Sum(), 0.0f) / cols;
  second = blockAll(second, Sum(), 0.0f) / cols;
  const float scale = rsqrtf(second - first * first + eps);
  for (int c = threadIdx.x; c < cols; c += blockDim.x) y[blockIdx.x * cols + c] = (row[c] - first) * scale * w[c] + b[c];
}

struct Welford {
  float mean = 0, m2 = 0, count = 0;

  __device__ void add(float value) {
    count += 1;
    const float delta = value - mean;
    mean += delta / count;
    m2 += delta * (value - mean);
  }

  __device__ void merge(Welford other) {
    if (other.count == 0) return;
    const float total = count + other.count, share = other.count / total, delta = other.mean - mean;
    mean += delta * share;
    m2 += other.m2 + delta * delta * count * share;
    count = total;
  }
};

__global__ void layer_norm_welford(const float* x, const float* w, const float* b, float* y, int cols, float eps) {
  const float* row = x + blockIdx.x * cols;
  Welford state;
  for (int c = threadIdx.x; c < cols; c += 32) state.add(row[c]);
  for (int offset = 16; offset > 0; offset /= 2) {
    state.merge({__shfl_down_sync(~0u, state.mean, offset), __shfl_down_sync(~0u, state.m2, offset),
                 __shfl_down_sync(~0u, state.count, offset)});
  }
  const float mean = __shfl_sync(~0u, state.mean, 0);
  const float scale = rsqrtf(__shfl_sync(~0u, state.m2 / state.count, 0) + eps);
  for (int c = threadIdx.x; c < cols; c += 32) y[blockIdx.x * cols + c] = w[c] * (row[c] - mean) * scale + b[c];
}

__global__ void layer_norm_no_affine(const float* x, float* y, int rows, int cols, float eps) {
  const int r = blockIdx.x * blockDim.x + threadIdx.x;
  if (r >= rows) return;
  Welford state;
  for (int c = 0; c < cols; ++c) state.add(x[r * cols + c]);
  const float deviation = sqrtf(state.m2 / cols + eps);
  for (int c = 0; c < cols; ++c) y[r * cols + c] = (x[r * cols + c] - state.mean) / deviation;
}

__global__ void layer_norm_half2(const __half2* x, const __half2* w, const __half2* b, __half2* y, int cols, float eps) {
  const int i = threadIdx.x, pairs = cols / 2;
  float2 v = i < pairs ? __half22float2(x[blockIdx.x * pairs + i]) : make_float2(0, 0);
  const float mean = warpAll(v.x + v.y, Sum()) / cols;
  v = make_float2(v.x - mean, v.y - mean);
  const float scale = rsqrtf(warpAll(i < pairs ? v.x * v.x + v.y * v.y : 0.0f, Sum()) / cols + eps);
  if (i < pairs) y[blockIdx.x * pairs + i] = __hfma2(__floats2half2_rn(v.x * scale, v.y * scale), w[i], b[i]);
}

__global__ void rms_norm_epsilon_outside(const float* x, const float* w, float* y, int cols, float eps) {
  const float* row = x + blockIdx.x * cols;
  float squares = 0;
  for (int c = threadIdx.x; c < cols; c += 32) squares += row[c] * row[c];
  const float divisor = sqrtf(warpAll(squares, Sum()) / cols) + eps;
  for (int c = threadIdx.x; c < cols; c += 32) y[blockIdx.x * cols + c] = row[c] / divisor * w[c];
}

__global__ void l2_normalize(const float* x, float* y, int cols, float eps) {
  const float* row = x + blockIdx.x * cols;
  float squares = 0;
  for (int c = threadIdx.x; c < cols; c += 32) squares += row[c] * row[c];
  const float scale = rsqrtf(warpAll(squares, Sum()) + eps);
  for (int c = threadIdx.x; c < cols; c += 32) y[blockIdx.x * cols + c] = row[c] * scale;
}

__global__ void layer_norm_sample_variance(const float* x, float* y, int rows, int cols, float eps) {
  const int r = blockIdx.x * blockDim.x + threadIdx.x;
  if (r >= rows) return;
  Welford state;
  for (int c = 0; c < cols; ++c) state.add(x[r * cols + c]);
  const float scale = rsqrtf(state.m2 / (cols - 1) + eps);
  for (int c = 0; c < cols; ++c) y[r * cols + c] = (x[r * cols + c] - state.mean) * scale;
}

// The lanes past the row's end hold zero, and add the square of the mean to the variance.
__global__ void layer_norm_counts_padding(const float* x, float* y, int cols, float eps) {
  const int c = threadIdx.x;
  const float v = c < cols ? x[blockIdx.x * cols + c] : 0.0f;
  const float centered = v - blockAll(v, Sum(), 0.0f) / cols;
  const float scale = rsqrtf(blockAll(centered * centered, Sum(), 0.0f) / cols + eps);
  if (c < cols) y[blockIdx.x * cols + c] = centered * scale;
}
