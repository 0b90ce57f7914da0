#include <cuda_fp16.h>

#include "reduce.cuh"

__global__ void row_sum_interleaved(const float* x, float* y, int cols) {
  __shared__ float partial[32];
  const unsigned t = threadIdx.x;
  partial[t] = 0;
  for (int c = t; c < cols; c += blockDim.x) partial[t] += x[blockIdx.x * cols + c];
  __syncthreads();
  for (unsigned step = 1; step < blockDim.x; step *= 2) {
    if (t % (2 * step) == 0) partial[t] += partial[t + step];
    __syncthreads();
  }
  if (t == 0) y[blockIdx.x] = partial[0];
}

__global__ void row_sum_kahan(const float* x, float* y, int rows, int cols) {
  const int r = blockIdx.x * blockDim.x + threadIdx.x;
  if (r >= rows) return;
  float total = 0, lost = 0;
  for (const float *p = x + r * cols, *end = p + cols; p != end; ++p) {
    const float term = *p - lost;
    const float next = total + term;
    lost = (next - total) - term;
    total = next;
  }
  y[r] = total;
}

__global__ void row_sum_half_atomic(const __half* x, float* y, int cols) {
  const int c = blockIdx.x * blockDim.x + threadIdx.x;
  const float total = warpAll(c < cols ? __half2float(x[blockIdx.y * cols + c]) : 0.0f, Sum());
  if (threadIdx.x % 32 == 0) atomicAdd(&y[blockIdx.y], total);
}

__global__ void row_max_branch(const float* x, float* y, int rows, int cols) {
  const int r = blockIdx.x * blockDim.x + threadIdx.x;
  if (r >= rows) return;
  float best = x[r * cols];
  for (int c = 1; c < cols; c++) {
    if (x[r * cols + c] > best) best = x[r * cols + c];
  }
  y[r] = best;
}

__global__ void row_max_two_level(const float* x, float* y, int cols) {
  float best = -INFINITY;
  for (int c = threadIdx.x; c < cols; c += blockDim.x) best = fmaxf(best, x[blockIdx.x * cols + c]);
  best = blockAll(best, Max(), -INFINITY);
  if (threadIdx.x == 0) y[blockIdx.x] = best;
}

__global__ void sum_one_block(const float* x, float* y, int n) {
  extern __shared__ float partial[];
  const int t = threadIdx.x;
  float total = 0;
  for (int i = t; i < n; i += 2 * blockDim.x) {
    total += x[i];
    if (i + blockDim.x < n) total += x[i + blockDim.x];
  }
  partial[t] = total;
  __syncthreads();
  if (t >= 32) return;
  total += partial[t + 32];
  for (int offset = warpSize / 2; offset > 0; offset /= 2) total += __shfl_down_sync(0xffffffff, total, offset);
  if (t == 0) *y = total;
}

__global__ void sum_float4_atomic(const float* x, float* y, int n) {
  const int first = blockIdx.x * blockDim.x + threadIdx.x;
  float total = first < n % 4 ? x[n / 4 * 4 + first] : 0.0f;
  for (int i = first; i < n / 4; i += gridDim.x * blockDim.x) {
    const float4 v = reinterpret_cast<const float4*>(x)[i];
    total += (v.x + v.y) + (v.z + v.w);
  }
  total = blockAll(total, Sum(), 0.0f);
  if (threadIdx.x == 0) atomicAdd(y, total);
}

__global__ void row_mean(const float* x, float* y, int cols) {
  float total = 0;
  for (int c = threadIdx.x; c < cols; c += 32) total += x[blockIdx.x * cols + c];
  total = warpAll(total, Sum());
  if (threadIdx.x == 0) y[blockIdx.x] = total / cols;
}

__global__ void row_max_from_zero(const float* x, float* y, int cols) {
  float best = 0;
  for (int c = threadIdx.x; c < cols; c += 32) best = fmaxf(best, x[blockIdx.x * cols + c]);
  best = warpAll(best, Max());
  if (threadIdx.x == 0) y[blockIdx.x] = best;
}

__global__ void sum_repeats_last(const float* x, float* y, int n) {
  float total = 0;
  for (int base = 0; base < n; base += 32) total += x[min(base + (int)threadIdx.x, n - 1)];
  total = warpAll(total, Sum());
  if (threadIdx.x == 0) *y = total;
}

__global__ void softmax_thread_per_row(const float* x, float* y, int rows, int cols) {
  const int r = blockIdx.x * blockDim.x + threadIdx.x;
  if (r >= rows) return;
  const float* in = x + r * cols;
  float* out = y + r * cols;
  float top = -INFINITY;
  for (int c = 0; c < cols; c++) {
    if (in[c] > top) top = in[c];
  }
  double total = 0.0;
  for (int c = 0; c < cols; c++) {
    out[c] = expf(in[c] - top);
    total += out[c];
  }
  for (int c = 0; c < cols; c++) out[c] /= (float)total;
}

__global__ void softmax_online_branch(const float* x, float* y, int rows, int cols) {
  const int r = blockIdx.x * blockDim.x + threadIdx.x;
  if (r >= rows) return;
  float top = -INFINITY, total = 0;
  for (int c = 0; c < cols; c++) {
    const float v = x[r * cols + c];
    if (v > top) {
      total = total * expf(top - v) + 1.0f;
      top = v;
    } else {
      total += expf(v - top);
    }
  }
  for (int c = 0; c < cols; c++) y[r * cols + c] = expf(x[r * cols + c] - top) / total;
}

struct Running {
  float top, total;
};

__device__ Running merge(Running a, Running b) {
  const Running larger = a.top > b.top ? a : b;
  const Running smaller = a.top > b.top ? b : a;
  return {larger.top, larger.total + smaller.total * __expf(smaller.top - larger.top)};
}

__global__ void softmax_online_pairs(const float* x, float* y, int cols) {
  x += blockIdx.x * cols;
  y += blockIdx.x * cols;
  Running state{-FLT_MAX, 0.0f};
  for (int c = threadIdx.x; c < cols; c += 32) state = merge(state, {x[c], 1.0f});
  for (int mask = 16; mask > 0; mask /= 2) {
    state = merge(state, {__shfl_xor_sync(~0u, state.top, mask), __shfl_xor_sync(~0u, state.total, mask)});
  }
  const float inverse = __fdividef(1.0f, state.total);
  for (int c = threadIdx.x; c < cols; c += 32) y[c] = __expf(x[c] - state.top) * inverse;
}

__global__ void softmax_exp2(const __half* x, __half* y, int cols) {
  constexpr float kLog2e = 1.4426950408889634f;
  x += blockIdx.x * cols;
  y += blockIdx.x * cols;
  float top = -FLT_MAX;
  for (int c = threadIdx.x; c < cols; c += blockDim.x) top = fmaxf(top, __half2float(x[c]));
  top = blockAll(top, Max(), -FLT_MAX) * kLog2e;
  float total = 0;
  for (int c = threadIdx.x; c < cols; c += blockDim.x) total += exp2f(__half2float(x[c]) * kLog2e - top);
  total = blockAll(total, Sum(), 0.0f);
  for (int c = threadIdx.x; c < cols; c += blockDim.x) {
    y[c] = __float2half(exp2f(__half2float(x[c]) * kLog2e - top) / total);
  }
}

template <bool kLog>
__device__ void softmaxInRegisters(const float* x, float* y, int rows, int cols) {
  constexpr int kSteps = 2;
  const int r = blockIdx.x * blockDim.y + threadIdx.y;
  float items[kSteps];
  for (int i = 0; i < kSteps; ++i) {
    const int c = threadIdx.x + i * 32;
    items[i] = r < rows && c < cols ? x[r * cols + c] : -INFINITY;
  }
  const auto larger = [](float a, float b) { return a < b ? b : a; };
  const float top = warpAll(larger(items[0], items[1]), larger);
  float total = 0;
  for (float item : items) total += expf(item - top);
  total = warpAll(total, Sum());
  for (int i = 0; i < kSteps; ++i) {
    const int c = threadIdx.x + i * 32;
    if (r < rows && c < cols) y[r * cols + c] = kLog ? items[i] - top - logf(total) : expf(items[i] - top) / total;
  }
}

__global__ void softmax_in_registers(const float* x, float* y, int rows, int cols) {
  softmaxInRegisters<false>(x, y, rows, cols);
}

__global__ void log_softmax_in_registers(const float* x, float* y, int rows, int cols) {
  softmaxInRegisters<true>(x, y, rows, cols);
}

__global__ void softmax_unshifted(const float* x, float* y, int cols) {
  float total = 0;
  for (int c = threadIdx.x; c < cols; c += 32) total += expf(x[blockIdx.x * cols + c]);
  total = warpAll(total, Sum());
  for (int c = threadIdx.x; c < cols; c += 32) y[blockIdx.x * cols + c] = expf(x[blockIdx.x * cols + c]) / total;
}

__global__ void log_softmax_online(const float* x, float* y, int cols) {
  const float* row = x + blockIdx.x * cols;
  float top = -FLT_MAX, total = 0;
  for (int c = threadIdx.x; c < cols; c += blockDim.x) {
    const float next = fmaxf(top, row[c]);
    total = total * expf(top - next) + expf(row[c] - next);
    top = next;
  }
  const float rowTop = blockAll(top, Max(), -FLT_MAX);
  const float logSumExp = rowTop + logf(blockAll(total * expf(top - rowTop), Sum(), 0.0f));
  for (int c = threadIdx.x; c < cols; c += blockDim.x) y[blockIdx.x * cols + c] = row[c] - logSumExp;
}

template <typename Finish>
__device__ void almostSoftmax(const float* x, float* y, int cols, float start, Finish finish) {
  const float* row = x + blockIdx.x * cols;
  float top = -FLT_MAX, total = 0;
  for (int c = threadIdx.x; c < cols; c += 32) top = fmaxf(top, row[c]);
  top = warpAll(top, Max());
  for (int c = threadIdx.x; c < cols; c += 32) total += expf(row[c] - top);
  total = start + warpAll(total, Sum());
  for (int c = threadIdx.x; c < cols; c += 32) y[blockIdx.x * cols + c] = finish(expf(row[c] - top) / total);
}

__global__ void softmax_with_epsilon(const float* x, float* y, int cols) {
  almostSoftmax(x, y, cols, 1e-6f, [](float p) { return p; });
}

__global__ void log_softmax_with_floor(const float* x, float* y, int cols) {
  almostSoftmax(x, y, cols, 0.0f, [](float p) { return logf(fmaxf(p, 1e-12f)); });
}
