#include <cuda_fp16.h>
#include <mma.h>

#include "reduce.cuh"

__global__ void gemm_alpha_beta(int M, int N, int K, float alpha, const float* A, const float* B, float beta, float* C) {
  const int row = blockIdx.x * 8 + threadIdx.x / 8;
  const int col = blockIdx.y * 8 + threadIdx.x % 8;
  if (row >= M || col >= N) return;
  float dot = 0.0;
  for (int i = 0; i < K; ++i) dot += A[row * K + i] * B[i * N + col];
  C[row * N + col] = alpha * dot + beta * C[row * N + col];
}

__global__ void gemm_column_major(int M, int N, int K, const float* A, int lda, const float* B, int ldb, float* C,
                                  int ldc) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y;
  if (i >= M || j >= N) return;
  C[i + j * ldc] = 0;
  for (int p = 0; p < K; ++p) C[i + j * ldc] += A[i + p * lda] * B[p + j * ldb];
}

__global__ void gemm_transposed_a(const float* A, const float* B, float* C, int M, int N, int K) {
  for (int at = blockIdx.x * blockDim.x + threadIdx.x; at < M * N; at += gridDim.x * blockDim.x) {
    double dot = 0;
    for (int k = K - 1; k >= 0; --k) dot += (double)A[k * M + at / N] * B[k * N + at % N];
    C[at] = dot;
  }
}

__global__ void gemm_transposed_b_warp(const __half* A, const __half* B, __half* C, int N, int K) {
  const __half* a = A + blockIdx.y * K;
  const __half* b = B + blockIdx.x * K;
  float dot = 0;
  for (int k = threadIdx.x; k < K; k += 32) dot += __half2float(a[k]) * __half2float(b[k]);
  dot = warpAll(dot, Sum());
  if (threadIdx.x == 0) C[blockIdx.y * N + blockIdx.x] = __float2half(dot);
}

__global__ void gemm_transposed_both_split(const float* A, const float* B, float* C, int M, int N, int K) {
  const int n = blockIdx.x * blockDim.x + threadIdx.x, m = blockIdx.y * blockDim.y + threadIdx.y;
  if (m >= M || n >= N) return;
  const int share = (K + gridDim.z - 1) / gridDim.z;
  float dot = 0;
  for (int k = blockIdx.z * share; k < min(K, (int)(blockIdx.z + 1) * share); ++k) dot += A[k * M + m] * B[n * K + k];
  atomicAdd(C + m * N + n, dot);
}

__global__ void gemm_double_buffered(const float* A, const float* B, float* C, int M, int N, int K) {
  constexpr int kTile = 8;
  __shared__ float left[2][kTile][kTile], right[2][kTile][kTile];
  const int tx = threadIdx.x, ty = threadIdx.y;
  const int row = blockIdx.y * kTile + ty, col = blockIdx.x * kTile + tx;
  const auto fetch = [&](int stage, int k) {
    left[stage][ty][tx] = row < M && k + tx < K ? A[row * K + k + tx] : 0.0f;
    right[stage][ty][tx] = k + ty < K && col < N ? B[(k + ty) * N + col] : 0.0f;
  };
  fetch(0, 0);
  __syncthreads();
  float dot = 0;
  for (int k = 0, stage = 0; k < K; k += kTile, stage ^= 1) {
    if (k + kTile < K) fetch(stage ^ 1, k + kTile);
    for (int i = 0; i < kTile; ++i) dot = fmaf(left[stage][ty][i], right[stage][i][tx], dot);
    __syncthreads();
  }
  if (row < M && col < N) C[row * N + col] = dot;
}

// 16 threads make a 16 by 16 tile, 4 by 4 each. The sizes are multiples of the tile's.
__global__ void gemm_vectorized(int M, int N, int K, float alpha, const float* A, const float* B, float beta, float* C) {
  __shared__ __align__(16) float left[4 * 16], right[4 * 16];
  const int t = threadIdx.x, row = t / 4, col = t % 4;
  A += blockIdx.y * 16 * K;
  B += blockIdx.x * 16;
  C += blockIdx.y * 16 * N + blockIdx.x * 16;
  float results[4][4] = {};
  for (int k = 0; k < K; k += 4, A += 4, B += 4 * N) {
    const float4 a = *reinterpret_cast<const float4*>(A + t * K);
    left[t] = a.x, left[16 + t] = a.y, left[32 + t] = a.z, left[48 + t] = a.w;
    reinterpret_cast<float4*>(right)[t] = *reinterpret_cast<const float4*>(B + row * N + col * 4);
    __syncthreads();
    for (int p = 0; p < 4; ++p) {
      for (int i = 0; i < 4; ++i) {
        for (int j = 0; j < 4; ++j) results[i][j] += left[p * 16 + row * 4 + i] * right[p * 16 + col * 4 + j];
      }
    }
    __syncthreads();
  }
  for (int i = 0; i < 4; ++i) {
    float4& out = *reinterpret_cast<float4*>(C + (row * 4 + i) * N + col * 4);
    const float4 old = out;
    out = make_float4(alpha * results[i][0] + beta * old.x, alpha * results[i][1] + beta * old.y,
                      alpha * results[i][2] + beta * old.z, alpha * results[i][3] + beta * old.w);
  }
}

__global__ void gemm_wmma(const __half* A, const __half* B, float* C, int N, int K) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, 16, 16, 16, __half, row_major> a;
  fragment<matrix_b, 16, 16, 16, __half, col_major> b;
  fragment<accumulator, 16, 16, 16, float> c;
  fill_fragment(c, 0.0f);
  for (int k = 0; k < K; k += 16) {
    load_matrix_sync(a, A + blockIdx.y * 16 * K + k, K);
    load_matrix_sync(b, B + blockIdx.x * 16 * K + k, K);
    mma_sync(c, a, b, c);
  }
  store_matrix_sync(C + blockIdx.y * 16 * N + blockIdx.x * 16, c, N, mem_row_major);
}

__global__ void batched_flat(const float* A, const float* B, float* C, int batch, int M, int N, int K, float alpha) {
  const int at = blockIdx.x * blockDim.x + threadIdx.x;
  if (at >= batch * M * N) return;
  const int n = at % N, m = at / N % M, b = at / (M * N);
  float dot = 0;
  for (int k = 0; k < K; ++k) dot += A[(b * M + m) * K + k] * B[(b * K + k) * N + n];
  C[at] = alpha * dot;
}

__global__ void batched_row_in_shared(const float* A, const float* B, float* C, int M, int N, int K) {
  extern __shared__ float row[];
  const size_t b = blockIdx.y, m = blockIdx.x;
  for (int k = threadIdx.x; k < K; k += blockDim.x) row[k] = A[(b * M + m) * K + k];
  __syncthreads();
  for (int n = threadIdx.x; n < N; n += blockDim.x) {
    float dot = 0;
    for (int k = 0; k < K; ++k) dot += row[k] * B[(b * K + k) * N + n];
    C[(b * M + m) * N + n] = dot;
  }
}

__global__ void linear_bias_relu(const float* A, const float* B, const float* bias, float* C, int M, int N, int K) {
  const int n = blockIdx.x * blockDim.x + threadIdx.x, m = blockIdx.y * blockDim.y + threadIdx.y;
  if (m >= M || n >= N) return;
  float value = bias[n];
  for (int k = 0; k < K; ++k) value += A[m * K + k] * B[n * K + k];
  C[m * N + n] = fmaxf(value, 0.0f);
}

__global__ void gemm_bias_gelu(const float* A, const float* B, const float* bias, float* C, int M, int N, int K) {
  const int n = blockIdx.x * blockDim.x + threadIdx.x, m = blockIdx.y * blockDim.y + threadIdx.y;
  if (m >= M || n >= N) return;
  float value = 0;
  for (int k = 0; k < K; ++k) value += A[m * K + k] * B[k * N + n];
  value += bias[n];
  C[m * N + n] = 0.5f * value * (1.0f + erff(value * 0.70710678f));
}

__global__ void gemm_lower_triangle(const float* A, const float* B, float* C, int M, int N, int K) {
  const int n = blockIdx.x * blockDim.x + threadIdx.x, m = blockIdx.y * blockDim.y + threadIdx.y;
  if (m >= M || n >= N) return;
  float dot = 0;
  for (int k = 0; k < K && k <= m; ++k) dot += A[m * K + k] * B[k * N + n];
  C[m * N + n] = dot;
}

__global__ void gemm_min_plus(const float* A, const float* B, float* C, int M, int N, int K) {
  const int n = blockIdx.x * blockDim.x + threadIdx.x, m = blockIdx.y * blockDim.y + threadIdx.y;
  if (m >= M || n >= N) return;
  float best = INFINITY;
  for (int k = 0; k < K; ++k) best = fminf(best, A[m * K + k] + B[k * N + n]);
  C[m * N + n] = best;
}
