// Kernels that are nearly an operator. Each block has one row, unless the kernel has no `cols`.

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cfloat>

template <typename Term>
__device__ void sumRow(const float* x, float* y, int cols, Term term) {
  float total = 0;
  for (int c = threadIdx.x; c < cols; c += 32) total += term(x[blockIdx.x * cols + c]);
  for (int mask = 16; mask > 0; mask /= 2) total += __shfl_xor_sync(~0u, total, mask);
  if (threadIdx.x == 0) y[blockIdx.x] = total;
}

#define ROW_SUM(name, term) \
  __global__ void name(const float* x, float* y, int cols) { sumRow(x, y, cols, [](float v) { return term; }); }

ROW_SUM(sum_plain, v)
ROW_SUM(sum_of_bfloat16, __bfloat162float(__float2bfloat16(v)))
ROW_SUM(sum_of_clamped, fminf(fmaxf(v, -FLT_MAX), FLT_MAX))
ROW_SUM(sum_of_selected, v > -FLT_MAX ? v : -FLT_MAX)
ROW_SUM(sum_of_rounded, (v + 12582912.0f) + -12582912.0f)
ROW_SUM(sum_of_exp_log, expf(logf(v)))
ROW_SUM(sum_of_quotients, v * v / v)

template <typename T>
__device__ void maxRow(const T* x, T* y, int cols, T top) {
  for (int c = threadIdx.x; c < cols; c += 32) top = max(top, x[blockIdx.x * cols + c]);
  for (int mask = 16; mask > 0; mask /= 2) top = max(top, __shfl_xor_sync(~0u, top, mask));
  if (threadIdx.x == 0) y[blockIdx.x] = top;
}

__global__ void max_from_infinity(const float* x, float* y, int cols) { maxRow(x, y, cols, -INFINITY); }
__global__ void max_from_lowest(const float* x, float* y, int cols) { maxRow(x, y, cols, -FLT_MAX); }
__global__ void max_of_doubles(const double* x, double* y, int cols) { maxRow<double>(x, y, cols, -FLT_MAX); }

__global__ void max_unsigned(const int* x, int* y, int cols) {
  unsigned top = 0;
  for (int c = 0; c < cols; ++c) top = max(top, unsigned(x[blockIdx.x * cols + c]));
  if (threadIdx.x == 0) y[blockIdx.x] = top;
}

template <typename Load>
__device__ void softmaxOf(float* y, int count, int step, Load load) {
  float top = -INFINITY, total = 0;
  for (int c = 0; c < count; ++c) top = fmaxf(top, load(c));
  for (int c = 0; c < count; ++c) total += expf(load(c) - top);
  for (int c = threadIdx.x; c < count; c += 32) y[c * step] = expf(load(c) - top) / total;
}

__global__ void softmax_plain(const float* x, float* y, int cols) {
  softmaxOf(y + blockIdx.x * cols, cols, 1, [&](int c) { return x[blockIdx.x * cols + c]; });
}

__global__ void softmax_clamped(const float* x, float* y, int cols) {
  softmaxOf(y + blockIdx.x * cols, cols, 1, [&](int c) { return fmaxf(x[blockIdx.x * cols + c], -FLT_MAX); });
}

__global__ void softmax_of_columns(const float* x, float* y, int cols) {
  for (int c = 0; c < cols && blockIdx.x == 0; ++c) softmaxOf(y + c, gridDim.x, cols, [&](int r) { return x[r * cols + c]; });
}

__global__ void softmax_padded(const float* x, float* y, int cols) {
  const float v = threadIdx.x < cols ? x[blockIdx.x * cols + threadIdx.x] : -FLT_MAX;
  float top = v;
  for (int mask = 16; mask > 0; mask /= 2) top = fmaxf(top, __shfl_xor_sync(~0u, top, mask));
  float total = expf(v - top);
  for (int mask = 16; mask > 0; mask /= 2) total += __shfl_xor_sync(~0u, total, mask);
  if (threadIdx.x < cols) y[blockIdx.x * cols + threadIdx.x] = expf(v - top) / total;
}

__global__ void softmax_online(const float* x, float* y, int cols) {
  x += blockIdx.x * cols;
  float top = -INFINITY, total = 0;
  for (int c = 0; c < cols; ++c) {
    const float next = fmaxf(top, x[c]);
    total = total * expf(top - next) + expf(x[c] - next);
    top = next;
  }
  for (int c = threadIdx.x; c < cols; c += 32) y[blockIdx.x * cols + c] = expf(x[c] - top) / total;
}

__global__ void norm_of_twenty(const float* x, float* y, int cols) {
  if (threadIdx.x != 0) return;
  float squares = 0;
  for (int c = 0; c < cols; ++c) squares += x[blockIdx.x * cols + c] * x[blockIdx.x * cols + c];
  for (int c = 0; c < cols; ++c) y[blockIdx.x * cols + c] = x[blockIdx.x * cols + c] * rsqrtf(squares / 20 + 1e-5f);
}

__global__ void sum_in_bfloat16(const __nv_bfloat16* x, __nv_bfloat16* y, int cols) {
  __nv_bfloat16 total = 0.0f;
  for (int c = 0; c < cols; ++c) total += x[blockIdx.x * cols + c];
  if (threadIdx.x == 0) y[blockIdx.x] = total;
}

__global__ void sum_then_double(float* x, float* y, int cols) {
  if (threadIdx.x != 0) return;
  float total = 0;
  for (int c = 0; c < cols; ++c) total += x[blockIdx.x * cols + c];
  for (int c = 0; c < cols; ++c) x[blockIdx.x * cols + c] *= 2;
  y[blockIdx.x] = total;
}

__global__ void scale_and_sum(float* x, float* y, int cols) {
  if (threadIdx.x != 0) return;
  float squares = 0, total = 0;
  x += blockIdx.x * cols;
  for (int c = 0; c < cols; ++c) squares += x[c] * x[c];
  for (int c = 0; c < cols; ++c) total += x[c];
  for (int c = 0; c < cols; ++c) x[c] /= squares;
  y[blockIdx.x] = total;
}

#define EACH(name, From, To, value)                     \
  __global__ void name(const From* x, To* y, int n) {   \
    const int i = blockIdx.x * blockDim.x + threadIdx.x; \
    if (i < n) y[i] = value;                            \
  }

EACH(copy_flat, float, float, x[i])
EACH(exp_of_half, float, float, expf(__half2float(__float2half(x[i]))))
EACH(cast_as_unsigned, int, float, float(unsigned(x[i])))
EACH(cast_as_signed, unsigned char, int, (signed char)x[i])
EACH(cast_through_signed, float, unsigned, int(x[i]))
EACH(cast_bytes, signed char, float, x[i])
EACH(cast_unsigned_bytes, unsigned char, float, x[i])
EACH(relu_of_unsigned, unsigned, unsigned, max(int(x[i]), 0))
EACH(transpose_each_tile, float, float, x[i / 32 * 32 + i % 4 * 8 + i / 4 % 2 * 4 + i / 8 % 4])

__global__ void add_along_wrong_axis(const float* x, const float* b, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = x[i] + b[i % 4];
}

__global__ void copy_without_tail(const float4* x, float4* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n / 4) y[i] = x[i];
}

__global__ void attention_in_windows(const float* q, const float* k, const float* v, float* y, int window) {
  const int t = blockIdx.x, first = t / window * window;
  const auto score = [&](int s) {
    float total = 0;
    for (int d = 0; d < 4; ++d) total += q[t * 4 + d] * k[s * 4 + d];
    return total;
  };
  float top = -INFINITY, total = 0, value = 0;
  for (int s = first; s < first + window; ++s) top = fmaxf(top, score(s));
  for (int s = first; s < first + window; ++s) {
    total += expf(score(s) - top);
    value += expf(score(s) - top) * v[s * 4 + threadIdx.x];
  }
  y[t * 4 + threadIdx.x] = value / total;
}
