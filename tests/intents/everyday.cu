#include "reduce.cuh"

__global__ void softmax_online_isinf(const float* x, float* y, int cols) {
  x += blockIdx.x * cols;
  y += blockIdx.x * cols;
  float m = -INFINITY, s = 0;
  for (int c = threadIdx.x; c < cols; c += 32) {
    const float next = fmaxf(m, x[c]);
    s = (isinf(m) ? 0.0f : s * expf(m - next)) + expf(x[c] - next);
    m = next;
  }
  const float top = warpAll(m, Max());
  s = warpAll(isinf(m) ? 0.0f : s * expf(m - top), Sum());
  for (int c = threadIdx.x; c < cols; c += 32) y[c] = expf(x[c] - top) / s;
}

__global__ void softmax_kept_in_output(const float* x, float* y, int cols) {
  x += blockIdx.x * cols;
  y += blockIdx.x * cols;
  float top = x[0], total = 0;
  for (int c = threadIdx.x; c < cols; c += blockDim.x) {
    if (x[c] > top) top = x[c];
  }
  top = blockAll(top, Max(), -INFINITY);
  for (int c = threadIdx.x; c < cols; c += blockDim.x) total += y[c] = __expf(x[c] - top);
  total = blockAll(total, Sum(), 0.0f);
  for (int c = threadIdx.x; c < cols; c += blockDim.x) y[c] *= 1.0f / total;
}

__global__ void softmax_by_log_sum(const float* x, float* y, int cols) {
  x += blockIdx.x * cols;
  float top = -INFINITY, total = 0;
  for (int c = threadIdx.x; c < cols; c += 32) top = fmaxf(top, x[c]);
  top = warpAll(top, Max());
  for (int c = threadIdx.x; c < cols; c += 32) total += expf(x[c] - top);
  const float logSum = top + logf(warpAll(total, Sum()));
  for (int c = threadIdx.x; c < cols; c += 32) y[blockIdx.x * cols + c] = expf(x[c] - logSum);
}

__global__ void rms_norm_root_of_reciprocal(const float* x, const float* w, float* y, int cols, float eps) {
  x += blockIdx.x * cols;
  float squares = 0;
  for (int c = threadIdx.x; c < cols; c += 32) squares += x[c] * x[c];
  const float scale = sqrtf(1.0f / (warpAll(squares, Sum()) / cols + eps));
  for (int c = threadIdx.x; c < cols; c += 32) y[blockIdx.x * cols + c] = w[c] * (x[c] * scale);
}

__global__ void layer_norm_in_doubles(const float* x, const float* w, float* y, int cols, float eps) {
  x += blockIdx.x * cols;
  double mean = 0, variance = 0;
  for (int c = 0; c < cols; ++c) mean += x[c];
  mean /= cols;
  for (int c = 0; c < cols; ++c) variance += pow(x[c] - mean, 2);
  const double scale = sqrt(1.0 / (variance / cols + eps));
  for (int c = threadIdx.x; c < cols; c += 32) y[blockIdx.x * cols + c] = (x[c] - mean) * scale * w[c];
}

__global__ void sum_skips_zero_atomics(const float* x, float* y, int n) {
  float total = 0;
  for (int i = blockIdx.x * 32 + threadIdx.x; i < n; i += gridDim.x * 32) total += x[i];
  total = warpAll(total, Sum());
  if (threadIdx.x == 0 && total != 0) atomicAdd(y, total);
}

__global__ void sum_skips_negative_atomics(const float* x, float* y, int n) {
  const int i = blockIdx.x * 32 + threadIdx.x;
  if (i < n && x[i] > 0) atomicAdd(y, x[i]);
}

__global__ void row_max_few_columns(const float* x, float* y, int cols) {
  float top = -INFINITY;
  for (int c = threadIdx.x; c < cols; c += blockDim.x) top = fmaxf(top, x[blockIdx.x * cols + c]);
  top = blockAll(top, Max(), -INFINITY);
  if (threadIdx.x == 0) y[blockIdx.x] = top;
}

__global__ void gemm_tests_beta(const float* A, const float* B, float* C, int N, int K, float alpha, float beta) {
  const int i = blockIdx.x, j = threadIdx.x;
  float total = 0;
  for (int k = 0; k < K; ++k) total += A[i * K + k] * B[k * N + j];
  C[i * N + j] = beta == 0 ? alpha * total : alpha * total + beta * C[i * N + j];
}

__global__ void gemm_kept_in_output(const float* A, const float* B, float* C, int N, int K) {
  const int i = blockIdx.x, j = threadIdx.x;
  C[i * N + j] = 0;
  for (int k = 0; k < K; ++k) C[i * N + j] += A[i * K + k] * B[k * N + j];
}

__global__ void attention_packed(const float* qkv, float* O, int T) {
  const auto score = [&](int s) {
    float total = 0;
    for (int d = 0; d < 4; ++d) total += qkv[blockIdx.x * 12 + d] * qkv[s * 12 + 4 + d];
    return total / 2;
  };
  float top = -INFINITY, total = 0, value = 0;
  for (int s = 0; s < T; ++s) top = fmaxf(top, score(s));
  for (int s = 0; s < T; ++s) total += expf(score(s) - top);
  for (int s = 0; s < T; ++s) value += expf(score(s) - top) / total * qkv[s * 12 + 8 + threadIdx.x];
  O[blockIdx.x * 4 + threadIdx.x] = value;
}

__global__ void causal_with_log_sum(const float* Q, const float* K, const float* V, float* O, float* L, int D) {
  const int t = blockIdx.x;
  float top = -INFINITY, total = 0, value = 0;
  for (int s = 0; s <= t; ++s) {
    float score = 0;
    for (int d = 0; d < D; ++d) score += Q[t * D + d] * K[s * D + d];
    score /= sqrtf(D);
    const float next = fmaxf(top, score), shrink = isfinite(top) ? expf(top - next) : 0;
    total = total * shrink + expf(score - next);
    value = value * shrink + expf(score - next) * V[s * D + threadIdx.x];
    top = next;
  }
  O[t * D + threadIdx.x] = value / total;
  if (threadIdx.x == 0) L[t] = top + logf(total);
}

__global__ void softmax_with_log_sum(const float* x, float* y, float* L, int cols) {
  x += blockIdx.x * cols;
  float top = -FLT_MAX, total = 0;
  for (int c = 0; c < cols; ++c) {
    const float next = fmaxf(top, x[c]);
    total = total * expf(top - next) + expf(x[c] - next);
    top = next;
  }
  for (int c = threadIdx.x; c < cols; c += 32) y[blockIdx.x * cols + c] = expf(x[c] - top) / total;
  if (threadIdx.x == 0) L[blockIdx.x] = top + logf(total);
}

__global__ void softmax_tests_its_sum(const float* x, float* y, int cols) {
  x += blockIdx.x * cols;
  float top = -1e30f, total = 0;
  for (int c = threadIdx.x; c < cols; c += 32) {
    const float next = fmaxf(top, x[c]);
    total = total * __expf(top - next) + __expf(x[c] - next);
    top = next;
  }
  const float peak = warpAll(top, Max());
  total = warpAll(total * __expf(top - peak), Sum());
  const float inverse = total > 0 ? 1 / total : 0;
  for (int c = threadIdx.x; c < cols; c += 32) y[blockIdx.x * cols + c] = __expf(x[c] - peak) * inverse;
}
