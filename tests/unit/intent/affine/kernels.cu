#include <cuda_fp16.h>

#include "../../../intents/elementwise.cu"

#define GLOBAL_ID (blockIdx.x * blockDim.x + threadIdx.x)

__global__ void unbounded(const float* x, float* y) { y[GLOBAL_ID] = x[GLOBAL_ID] * 2; }

__global__ void fixed_step(const float* x, float* y, int n) {
  for (int k = 0, i = blockIdx.x * 12 + threadIdx.x; k < 3; ++k, i += 4) {
    if (i < n) y[i] = x[i];
  }
}

__global__ void neighbours(const float* x, float* y, int n) {
  for (int k = 0; k < 3; ++k) {
    const int i = GLOBAL_ID * 3 + k;
    if (i >= n) return;
    y[i] = x[i] + 1;
  }
}

__global__ void vector_then_strided_tail(const float* x, float* y, int n) {
  const int stride = gridDim.x * blockDim.x;
  for (int i = GLOBAL_ID; i < n / 4; i += stride) ((float4*)y)[i] = ((const float4*)x)[i];
  for (int i = n / 4 * 4 + GLOBAL_ID; i < n; i += stride) y[i] = x[i];
}

__global__ void vector_or_unrolled_tail(float* x, int n) {
  const int i = GLOBAL_ID * 4;
  if (i + 3 < n) {
    const float4 v = *(float4*)(x + i);
    *(float4*)(x + i) = {-v.x, -v.y, -v.z, -v.w};
  } else {
    for (int k = 0; k < 4; ++k) {
      if (i + k < n) x[i + k] = -x[i + k];
    }
  }
}

__global__ void vector_bias(const float4* x, const float4* bias, float4* y, int n, int cols) {
  const int i = GLOBAL_ID;
  if (i >= n / 4) return;
  const float4 a = x[i], b = bias[i % (cols / 4)];
  y[i] = {a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w};
}

__global__ void flat_bias(const float* x, const float* bias, float* y, int n, int cols) {
  const int i = GLOBAL_ID;
  if (i < n) y[i] = x[i] + (bias ? bias[i % cols] : 0.f);
}

__global__ void bounded_row(const float* x, const float* scale, float* y, int rows, int cols) {
  const int i = GLOBAL_ID, r = i / cols, c = i - r * cols;
  if (r < rows) y[c * rows + r] = x[i] * scale[r];
}

__global__ void three_axes(const float* x, float* y, int nx, int ny, int nz) {
  const int i = GLOBAL_ID, j = blockIdx.y * blockDim.y + threadIdx.y, k = blockIdx.z * blockDim.z + threadIdx.z;
  if (i < nx && j < ny && k < nz) y[(i * ny + j) * nz + k] = x[(k * ny + j) * nx + i];
}

__global__ void group_for_each_row(const float* x, float* y, int rows, int cols) {
  const int row = GLOBAL_ID / 4;
  if (row >= rows) return;
  for (int c = GLOBAL_ID % 4; c < cols; c += 4) y[row * cols + c] = x[c];
}

__global__ void stride_by_blocks(const float* x, float* y, int n) {
  for (int base = blockIdx.x * blockDim.x; base < n; base += gridDim.x * blockDim.x) {
    if (base + threadIdx.x < n) y[base + threadIdx.x] = x[base + threadIdx.x];
  }
}

__global__ void chunk_for_each_thread(const float* x, float* y, int n, int chunk) {
  const int first = GLOBAL_ID * chunk;
  for (int i = first; i < min(first + chunk, n); ++i) y[i] = x[i];
}

__global__ void chunk_for_each_block(const float* x, float* y, int n) {
  const int first = blockIdx.x * 16, end = min(n, first + 16);
  for (int i = first + threadIdx.x; i < end; i += blockDim.x) y[i] = x[i];
}

// Indices of eight bits wrap at sizes that a test can run.
__global__ void byte_index(const float* x, float* y, int n) {
  const unsigned char i = GLOBAL_ID;
  if (i < n) y[i] = x[i];
}

__global__ void byte_counter(const float* x, float* y, int n) {
  for (signed char i = GLOBAL_ID; i < n; i += gridDim.x * blockDim.x) y[i] = x[i];
}

__global__ void byte_offset(const float* x, float* y, int rows, int cols) {
  if (GLOBAL_ID >= rows) return;
  for (int c = 0; c < cols; ++c) y[GLOBAL_ID * cols + c] = x[(signed char)(GLOBAL_ID * cols + c)];
}

__global__ void through_local_array(const float2* x, float2* y, int n) {
  if (GLOBAL_ID >= n / 2) return;
  float2 pair = x[GLOBAL_ID];
  for (int k = 0; k < 2; ++k) (&pair.x)[k] *= (&pair.x)[k];
  y[GLOBAL_ID] = pair;
}

__global__ void stencil(const float* x, float* y, int n) {
  const int i = GLOBAL_ID;
  if (i > 0 && i < n - 1) y[i] = x[i - 1] + x[i + 1];
}

__global__ void reversed(const float* x, float* y, unsigned n) {
  if (GLOBAL_ID < n) y[n - 1 - GLOBAL_ID] = x[GLOBAL_ID];
}

__global__ void butterfly(float* x, int* signs, int n) {
  const int i = GLOBAL_ID;
  if (i >= n) return;
  const float a = x[i], b = x[i + n];
  x[i] = a + b;
  x[i + n] = a - b;
  signs[i] = x[i] < 0;
}

__global__ void early_return_on_data(const float* x, const float* w, float* y, int n) {
  const int i = GLOBAL_ID;
  if (i >= n) return;
  if (x[i] < 0) {
    y[i] = w[i];
    return;
  }
  y[i] = x[i] * x[i];
}

__global__ void walked_row_sum(const float* x, float* y, int rows, int cols) {
  const int r = GLOBAL_ID;
  if (r >= rows) return;
  float total = 0;
  for (const float *p = x + r * cols, *end = p + cols; p != end; ++p) total += *p;
  y[r] = total;
}

__global__ void less_row_max(const float* x, float* y, int rows, int cols) {
  const int r = GLOBAL_ID;
  if (r >= rows) return;
  float top = -INFINITY;
  for (int c = 0; c < cols; ++c) top = fmaxf(top, x[r * cols + c]);
  for (int c = 0; c < cols; ++c) y[r * cols + c] = x[r * cols + c] - top;
}

__global__ void gemm(const float* a, const float* b, float* c, int m, int n, int k) {
  const int i = blockIdx.y * blockDim.y + threadIdx.y, j = GLOBAL_ID;
  if (i >= m || j >= n) return;
  float dot = 0;
  for (int p = 0; p < k; ++p) dot += a[i * k + p] * b[p * n + j];
  c[i * n + j] += 2 * dot;
}

__global__ void batched(const float* a, const float* b, float* c, int m, int n, int k) {
  const long long batch = blockIdx.y;
  const int flat = GLOBAL_ID;
  if (flat >= m * n) return;
  float dot = 0;
  for (int p = k - 1; p >= 0; --p) dot += a[(batch * m + flat / n) * k + p] * b[(batch * n + flat % n) * k + p];
  c[batch * m * n + flat] = dot;
}

__global__ void gather(const float* x, const int* at, float* y, int n) {
  if (GLOBAL_ID < n) y[GLOBAL_ID] = x[at[GLOBAL_ID]];
}

__global__ void shift_in_place(float* x, int n) {
  if (GLOBAL_ID < n) x[GLOBAL_ID] = x[GLOBAL_ID + 1];
}

__global__ void all_write_one(const float* x, float* y, int n) {
  if (GLOBAL_ID < n) y[GLOBAL_ID / 2] = x[GLOBAL_ID];
}

__global__ void stores_overlap(const float* x, float* y, int n) {
  if (GLOBAL_ID >= n) return;
  y[GLOBAL_ID] = x[GLOBAL_ID];
  y[GLOBAL_ID + 1] = 0;
}

__global__ void except_one(const float* x, float* y, int n) {
  if (GLOBAL_ID < n) y[GLOBAL_ID] = GLOBAL_ID == 70001 ? 0 : x[GLOBAL_ID];
}

__global__ void stores_some(float* x, int n) {
  if (GLOBAL_ID < n && x[GLOBAL_ID] < 0) x[GLOBAL_ID] = 0;
}

__global__ void skips_terms(const float* x, float* y, int n) {
  float total = 0;
  for (int i = 0; i < n; ++i) {
    if (x[i] == x[i]) total += x[i];
  }
  y[GLOBAL_ID] = total;
}

__global__ void prefix_sum(const float* x, float* y, int n) {
  float total = 0;
  for (int i = 0; i <= GLOBAL_ID; ++i) total += x[i];
  y[GLOBAL_ID] = total;
}

__global__ void past_local_array(const float* x, float* y, int n) {
  float kept[2];
  for (int k = 0; k < 3; ++k) kept[k] = x[k];
  if (GLOBAL_ID < n) y[GLOBAL_ID] = kept[0];
}
