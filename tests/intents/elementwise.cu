#include <cuda_bf16.h>
#include <cuda_fp16.h>

template <typename T, int kCount>
struct alignas(sizeof(T) * kCount) Pack {
  T item[kCount];
};

__global__ void add_unrolled(const float* a, const float* b, float* y, int n) {
  constexpr int kWork = 4;
  const int base = blockIdx.x * blockDim.x * kWork;
  const int remaining = n - base;
  float left[kWork], right[kWork];
#pragma unroll
  for (int i = 0; i < kWork; i++) {
    const int at = threadIdx.x + i * blockDim.x;
    if (at < remaining) {
      left[i] = a[base + at];
      right[i] = b[base + at];
    }
  }
#pragma unroll
  for (int i = 0; i < kWork; i++) {
    const int at = threadIdx.x + i * blockDim.x;
    if (at < remaining) y[base + at] = left[i] + right[i];
  }
}

__global__ void sub_packed_with_tail(const float* a, const float* b, float* y, int n) {
  using Four = Pack<float, 4>;
  const int first = (blockIdx.x * blockDim.x + threadIdx.x) * 4;
  if (first + 4 <= n) {
    Four left = *reinterpret_cast<const Four*>(a + first);
    const Four right = *reinterpret_cast<const Four*>(b + first);
    for (int k = 0; k < 4; ++k) left.item[k] -= right.item[k];
    *reinterpret_cast<Four*>(y + first) = left;
  } else {
    for (int i = first; i < n; ++i) y[i] = a[i] - b[i];
  }
}

__global__ void add_half2(const __half2* a, const __half2* b, __half2* y, int n) {
  const int pair = blockIdx.x * blockDim.x + threadIdx.x;
  if (pair < n / 2) y[pair] = __hadd2(a[pair], b[pair]);
}

__global__ void add_integers(const int* a, const int* b, int* y, size_t n) {
  for (size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x; i < n; i += (size_t)gridDim.x * blockDim.x) {
    y[i] = a[i] + b[i];
  }
}

__global__ void add_bias_in_place(float* y, const float* bias, int rows, int cols) {
  const int stride = blockDim.x * gridDim.x;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < rows * cols; i += stride) y[i] += bias[i % cols];
}

__global__ void outer_product(const float* u, const float* v, float* y, int rows, int cols) {
  const int c = blockIdx.x * blockDim.x + threadIdx.x;
  const int r = blockIdx.y * blockDim.y + threadIdx.y;
  if (r >= rows || c >= cols) return;
  y[r * cols + c] = u[r] * v[c];
}

__global__ void channel_affine(const float* x, const float* scale, const float* shift, float* y, int images,
                               int channels, int pixels) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= images * channels * pixels) return;
  const int channel = i / pixels % channels;
  y[i] = fmaf(x[i], scale[channel], shift[channel]);
}

__global__ void relu_branch(const float* x, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  if (x[i] > 0.0f) {
    y[i] = x[i];
  } else {
    y[i] = 0.0f;
  }
}

__global__ void relu_fmax(const float* x, float* y, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x) y[i] = fmaxf(0.0f, x[i]);
}

__global__ void negate(const float* x, float* y, int n) {
  const unsigned i = threadIdx.x + blockDim.x * blockIdx.x;
  if (i < n) y[i] = -x[i];
}

__global__ void exponential(const float* x, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = expf(__ldg(x + i));
}

__global__ void softplus_threshold(const float* x, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float v = x[i];
  if (v <= 0.5f) v = log1pf(expf(v));
  y[i] = v;
}

__global__ void silu_and_mul(const __nv_bfloat16* x, __nv_bfloat16* y, int cols) {
  const int64_t token = blockIdx.x;
  for (int64_t i = threadIdx.x; i < cols; i += blockDim.x) {
    const float gate = __bfloat162float(x[token * 2 * cols + i]);
    const float up = __bfloat162float(x[token * 2 * cols + cols + i]);
    y[token * cols + i] = __float2bfloat16(gate / (1.0f + expf(-gate)) * up);
  }
}

__global__ void copy_int4(const float* x, float* y, int n) {
  const int4* from = reinterpret_cast<const int4*>(x);
  int4* to = reinterpret_cast<int4*>(y);
  const int first = blockIdx.x * blockDim.x + threadIdx.x;
  for (int i = first; i < n / 4; i += blockDim.x * gridDim.x) to[i] = from[i];
  if (first < n % 4) y[n - 1 - first] = x[n - 1 - first];
}

__global__ void copy_half_uint4(const __half* x, __half* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i * 8 < n) reinterpret_cast<uint4*>(y)[i] = reinterpret_cast<const uint4*>(x)[i];
}

__global__ void copy_through_shared(const float* x, float* y, int n) {
  __shared__ float staged[32];
  const int base = blockIdx.x * 32;
  if (base + threadIdx.x < n) staged[threadIdx.x] = x[base + threadIdx.x];
  __syncthreads();
  const int mirror = 31 - threadIdx.x;
  if (base + mirror < n) y[base + mirror] = staged[mirror];
}

__global__ void cast_to_half(const float* x, __half* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = __float2half(x[i]);
}

__global__ void cast_from_bfloat162(const __nv_bfloat162* x, float2* y, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n / 2; i += blockDim.x * gridDim.x) {
    y[i] = __bfloat1622float2(x[i]);
  }
}

__global__ void transpose_flat(const float* x, float* y, int rows, int cols) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < rows * cols) y[i] = x[i % rows * cols + i / rows];
}

__global__ void transpose_swizzled(const float* x, float* y, int rows, int cols) {
  __shared__ float tile[8][8];
  const int tx = threadIdx.x;
  for (int ty = threadIdx.y; ty < 8; ty += blockDim.y) {
    const int r = blockIdx.y * 8 + ty, c = blockIdx.x * 8 + tx;
    if (r < rows && c < cols) tile[ty][tx ^ ty] = x[r * cols + c];
  }
  __syncthreads();
  for (int ty = threadIdx.y; ty < 8; ty += blockDim.y) {
    const int c = blockIdx.x * 8 + ty, r = blockIdx.y * 8 + tx;
    if (r < rows && c < cols) y[c * rows + r] = tile[tx][tx ^ ty];
  }
}

__global__ void merge_heads(const float* x, float* y, int B, int H, int T, int D) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= B * H * T * D) return;
  const int b = i / (H * T * D);
  int rest = i % (H * T * D);
  const int h = rest / (T * D);
  rest %= T * D;
  const int t = rest / D, d = rest % D;
  y[b * T * H * D + t * H * D + h * D + d] = x[i];
}

__global__ void channels_last(const float* x, float* y, int channels, int pixels) {
  const float* image = x + blockIdx.y * channels * pixels;
  float* out = y + blockIdx.y * channels * pixels;
  for (int c = threadIdx.x; c < channels; c += blockDim.x) out[blockIdx.x * channels + c] = image[c * pixels + blockIdx.x];
}

__global__ void add_saturating(const float* a, const float* b, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = fminf(a[i] + b[i], 65504.0f);
}

__global__ void relu_six(const float* x, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = x[i] < 0.0f ? 0.0f : x[i] > 6.0f ? 6.0f : x[i];
}

__global__ void copy_without_nan(const float* x, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = x[i] != x[i] ? 0.0f : x[i];
}

__global__ void copy_through_half(const float* x, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = __half2float(__float2half(x[i]));
}

__global__ void rotate_quarter_turn(const float* x, float* y, int rows, int cols) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < rows * cols) y[i] = x[(rows - 1 - i % rows) * cols + i / rows];
}
