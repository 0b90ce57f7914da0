// Kernels for which the built-in proposers find no plan.
#include <cuda_fp16.h>

__device__ float warpSum(float value) {
  for (int step = 16; step > 0; step /= 2) value += __shfl_xor_sync(0xffffffff, value, step);
  return value;
}

__global__ void running_peak(const __half* x, __half* y, int rows, int cols) {
  const int col = blockIdx.x * 32 + threadIdx.x;
  if (col >= cols) return;
  float peak = 0;
  for (int row = 0; row < rows; ++row) {
    peak = fmaxf(peak, fabsf(__half2float(x[row * cols + col])));
    y[row * cols + col] = __float2half(peak);
  }
}

__global__ void triangular_product(const float* a, const float* b, float* c, float alpha, int n, int m) {
  const int row = blockIdx.x;
  for (int col = threadIdx.x; col < m; col += 32) {
    float sum = 0;
    for (int k = 0; k <= row; ++k) sum += a[row * n + k] * b[k * m + col];
    c[row * m + col] = alpha * sum;
  }
}

__global__ void channel_statistics(const float* x, float* mean, float* variance, int n, int channels, int area) {
  const float* own = x + blockIdx.x * area;
  float sum = 0;
  for (int i = threadIdx.x; i < n * area; i += 32) sum += own[i / area * channels * area + i % area];
  const float centre = warpSum(sum) / (n * area);
  float squares = 0;
  for (int i = threadIdx.x; i < n * area; i += 32) {
    const float distance = own[i / area * channels * area + i % area] - centre;
    squares += distance * distance;
  }
  squares = warpSum(squares);
  if (threadIdx.x != 0) return;
  mean[blockIdx.x] = centre;
  variance[blockIdx.x] = squares / (n * area);
}

__global__ void batch_norm(const float* x, const float* weight, const float* bias, float* y, int n, int channels,
                           int area) {
  const auto at = [&](int i) { return (i / area * channels + blockIdx.x) * area + i % area; };
  float sum = 0;
  for (int i = threadIdx.x; i < n * area; i += 32) sum += x[at(i)];
  const float mean = warpSum(sum) / (n * area);
  float squares = 0;
  for (int i = threadIdx.x; i < n * area; i += 32) squares += (x[at(i)] - mean) * (x[at(i)] - mean);
  const float scale = rsqrtf(warpSum(squares) / (n * area) + 1e-5f);
  for (int i = threadIdx.x; i < n * area; i += 32)
    y[at(i)] = (x[at(i)] - mean) * scale * weight[blockIdx.x] + bias[blockIdx.x];
}

__global__ void welford_deviation(const float* x, float* y, int rows, int cols) {
  const int row = blockIdx.x * 32 + threadIdx.x;
  if (row >= rows) return;
  float mean = 0;
  float squares = 0;
  for (int col = 0; col < cols; ++col) {
    const float value = x[row * cols + col];
    const float distance = value - mean;
    mean += distance / (col + 1);
    squares += distance * (value - mean);
  }
  y[row] = sqrtf(squares / cols);
}

__global__ void nearest_distance(const float* a, const float* b, float* y, int n, int m, int depth) {
  float least = INFINITY;
  for (int j = 0; j < m; ++j) {
    float sum = 0;
    for (int k = threadIdx.x; k < depth; k += 32) {
      const float difference = a[blockIdx.x * depth + k] - b[j * depth + k];
      sum += difference * difference;
    }
    least = fminf(least, warpSum(sum));
  }
  if (threadIdx.x == 0) y[blockIdx.x] = least;
}

// A loop that ends on the data stops any proof.
__global__ void retried_sum(const float* x, float* y, int rows, int cols) {
  float sum = 0;
  for (int col = threadIdx.x; col < cols; col += 32) sum += x[blockIdx.x * cols + col];
  sum = warpSum(sum);
  if (threadIdx.x != 0) return;
  int* bits = reinterpret_cast<int*>(y + blockIdx.x);
  for (int seen = *bits, old = ~seen; seen != old;) {
    old = seen;
    seen = atomicCAS(bits, old, __float_as_int(__int_as_float(old) + sum));
  }
}

__global__ void running_product(const float* x, float* y, int rows, int cols) {
  const int row = blockIdx.x * 32 + threadIdx.x;
  float product = 1;
  for (int col = 0; row < rows && col < cols; ++col) y[row * cols + col] = product *= x[row * cols + col];
}
