#pragma once

#include "common.cuh"

// Each of these has a block for each row.

template <typename Term>
__device__ float alongRow(unsigned op, unsigned columns, Term term) {
  float value = op == kAdd ? 0 : -INFINITY;
  for (unsigned i = threadIdx.x; i < columns; i += kThreads) value = combine(op, value, term(i));
  return acrossBlock(op, value);
}

__global__ void softmax(const float* x, float* y, unsigned columns) {
  x += blockIdx.x * columns;
  y += blockIdx.x * columns;
  const float top = alongRow(kMax, columns, [&](unsigned i) { return x[i]; });
  const float sum = alongRow(kAdd, columns, [&](unsigned i) { return y[i] = expf(x[i] - top); });
  for (unsigned i = threadIdx.x; i < columns; i += kThreads) y[i] /= sum;
}

__global__ void rmsNorm(const float* x, const float* weight, float* y, unsigned columns, float epsilon) {
  x += blockIdx.x * columns;
  y += blockIdx.x * columns;
  const float scale = 1 / sqrtf(alongRow(kAdd, columns, [&](unsigned i) { return x[i] * x[i]; }) / columns + epsilon);
  for (unsigned i = threadIdx.x; i < columns; i += kThreads) y[i] = x[i] * scale * weight[i];
}

__global__ void layerNorm(const float* x, const float* weight, const float* bias, float* y, unsigned columns,
                          float epsilon) {
  x += blockIdx.x * columns;
  y += blockIdx.x * columns;
  const float mean = alongRow(kAdd, columns, [&](unsigned i) { return x[i]; }) / columns;
  const float variance = alongRow(kAdd, columns, [&](unsigned i) { return (x[i] - mean) * (x[i] - mean); }) / columns;
  const float scale = 1 / sqrtf(variance + epsilon);
  for (unsigned i = threadIdx.x; i < columns; i += kThreads) y[i] = (x[i] - mean) * scale * weight[i] + bias[i];
}

/// Takes the keys a block's worth at a time, and rescales what it has summed whenever the top score rises, so that no
/// matrix of scores is stored.
__global__ void attention(const float* __restrict__ q, const float* __restrict__ k, const float* __restrict__ v,
                          float* __restrict__ out, unsigned queries, unsigned keys, unsigned depth, unsigned isCausal) {
  __shared__ float weights[kThreads];
  const unsigned t = threadIdx.x, head = blockIdx.x / queries;
  const unsigned visible = isCausal ? min(blockIdx.x % queries + 1, keys) : keys;
  q += blockIdx.x * depth;
  out += blockIdx.x * depth;
  k += head * keys * depth;
  v += head * keys * depth;
  for (unsigned d = t; d < depth; d += kThreads) out[d] = 0;

  // Not -inf, so that a run of scores that are has weights of 0 and not NaN.
  float top = -3.40282347e38f, sum = 0;
  for (unsigned start = 0; start < visible; start += kThreads) {
    float score = -INFINITY;
    if (start + t < visible) {
      score = 0;
      for (unsigned d = 0; d < depth; ++d) score += q[d] * k[(start + t) * depth + d];
      score /= sqrtf(float(depth));
    }
    const float newTop = combine(kMax, top, acrossBlock(kMax, score)), shrink = expf(top - newTop);
    top = newTop;
    weights[t] = expf(score - top);
    sum = sum * shrink + acrossBlock(kAdd, weights[t]);
    for (unsigned d = t; d < depth; d += kThreads) {
      float value = out[d] * shrink;
      for (unsigned j = 0; j < min(kThreads, visible - start); ++j) value += weights[j] * v[(start + j) * depth + d];
      out[d] = value;
    }
  }
  for (unsigned d = t; d < depth; d += kThreads) out[d] /= sum;
}
