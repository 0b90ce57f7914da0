#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include <cub/block/block_reduce.cuh>

#include "reduce.cuh"

namespace cg = cooperative_groups;
using BlockReduce = cub::BlockReduce<float, 64>;

__global__ void softmax_cub(const float* x, float* y, int cols) {
  __shared__ BlockReduce::TempStorage storage;
  __shared__ float rowTop, inverse;
  const int offset = blockIdx.x * cols;
  float value = -FLT_MAX;
  for (int c = threadIdx.x; c < cols; c += 64) value = max(x[offset + c], value);
  value = BlockReduce(storage).Reduce(value, Max());
  if (threadIdx.x == 0) rowTop = value;
  __syncthreads();
  value = 0;
  for (int c = threadIdx.x; c < cols; c += 64) value += exp(x[offset + c] - rowTop);
  value = BlockReduce(storage).Sum(value);
  if (threadIdx.x == 0) inverse = 1.f / value;
  __syncthreads();
  for (int c = threadIdx.x; c < cols; c += 64) y[offset + c] = exp(x[offset + c] - rowTop) * inverse;
}

__global__ void rms_norm_cub(const float* x, const float* w, float* y, int cols, float eps) {
  __shared__ BlockReduce::TempStorage storage;
  __shared__ float scale;
  const int offset = blockIdx.x * cols;
  float squares = 0;
  for (int c = threadIdx.x; c < cols; c += blockDim.x) squares += x[offset + c] * x[offset + c];
  squares = BlockReduce(storage).Reduce(squares, Sum(), blockDim.x);
  if (threadIdx.x == 0) scale = rsqrtf(squares / cols + eps);
  __syncthreads();
  for (int c = threadIdx.x; c < cols; c += blockDim.x) y[offset + c] = x[offset + c] * scale * w[c];
}

__global__ void softmax_groups(const float* x, float* y, int rows, int cols) {
  const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  const int r = blockIdx.x * warp.meta_group_size() + warp.meta_group_rank();
  if (r >= rows) return;
  const float* row = x + r * cols;
  float top = -FLT_MAX, total = 0;
  for (int c = warp.thread_rank(); c < cols; c += warp.size()) top = fmaxf(top, row[c]);
  top = cg::reduce(warp, top, cg::greater<float>());
  for (int c = warp.thread_rank(); c < cols; c += warp.size()) total += expf(row[c] - top);
  total = cg::reduce(warp, total, cg::plus<float>());
  for (int c = warp.thread_rank(); c < cols; c += warp.size()) __stcs(y + r * cols + c, expf(row[c] - top) / total);
}

__global__ void layer_norm_groups(const float* x, const float* w, const float* b, float* y, float* mean, int rows,
                                  int cols, float eps) {
  const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  const int r = blockIdx.x * warp.meta_group_size() + warp.meta_group_rank();
  if (r >= rows) return;
  const float* row = x + r * cols;
  float total = 0;
  for (int c = warp.thread_rank(); c < cols; c += warp.size()) total += row[c];
  const float m = cg::reduce(warp, total, cg::plus<float>()) / cols;
  if (warp.thread_rank() == 0 && mean != nullptr) mean[r] = m;
  total = 0;
  for (int c = warp.thread_rank(); c < cols; c += warp.size()) total += (row[c] - m) * (row[c] - m);
  const float s = rsqrtf(cg::reduce(warp, total, cg::plus<float>()) / cols + eps);
  for (int c = warp.thread_rank(); c < cols; c += warp.size()) y[r * cols + c] = s * (__ldcs(row + c) - m) * w[c] + b[c];
}
