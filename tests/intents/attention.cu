#include "reduce.cuh"

constexpr int kHead = 4;
constexpr int kMostKeys = 16;

// A thread has one query, and keeps its scores. `adjust` gives the score of query i and key j from their product.
template <typename Adjust>
__device__ void threadPerQuery(const float* Q, const float* K, const float* V, float* O, int T, Adjust adjust) {
  const int i = threadIdx.x, head = blockIdx.x * T * kHead;
  if (i >= T) return;
  float scores[kMostKeys], top = -INFINITY, total = 0;
  for (int j = 0; j < T; ++j) {
    float dot = 0;
    for (int d = 0; d < kHead; ++d) dot += Q[head + i * kHead + d] * K[head + j * kHead + d];
    scores[j] = adjust(dot, i, j);
    top = fmaxf(top, scores[j]);
  }
  for (int j = 0; j < T; ++j) total += scores[j] = expf(scores[j] - top);
  for (int d = 0; d < kHead; ++d) {
    float value = 0;
    for (int j = 0; j < T; ++j) value += scores[j] / total * V[head + j * kHead + d];
    O[head + i * kHead + d] = value;
  }
}

__global__ void attention_naive(const float* Q, const float* K, const float* V, float* O, int T) {
  threadPerQuery(Q, K, V, O, T, [](float dot, int, int) { return dot / sqrtf(kHead); });
}

__global__ void causal_by_mask(const float* Q, const float* K, const float* V, float* O, int T, float scale) {
  threadPerQuery(Q, K, V, O, T, [=](float dot, int i, int j) { return j > i ? -INFINITY : dot * scale; });
}

__global__ void attention_soft_capped(const float* Q, const float* K, const float* V, float* O, int T, float scale) {
  threadPerQuery(Q, K, V, O, T, [=](float dot, int, int) { return 50.0f * tanhf(dot * scale / 50.0f); });
}

__global__ void causal_sliding_window(const float* Q, const float* K, const float* V, float* O, int T, float scale) {
  threadPerQuery(Q, K, V, O, T, [=](float dot, int i, int j) { return j > i || j < i - 9 ? -INFINITY : dot * scale; });
}

__global__ void causal_sees_next(const float* Q, const float* K, const float* V, float* O, int T, float scale) {
  threadPerQuery(Q, K, V, O, T, [=](float dot, int i, int j) { return j > i + 1 ? -INFINITY : dot * scale; });
}

// A warp has one query, a lane one key. There are more keys than queries.
__global__ void attention_warp_per_query(const float* Q, const float* K, const float* V, float* O, int T, int S,
                                         float scale) {
  __shared__ float weights[32];
  const int j = threadIdx.x, query = (blockIdx.y * T + blockIdx.x) * kHead;
  K += blockIdx.y * S * kHead;
  V += blockIdx.y * S * kHead;
  float score = -INFINITY;
  if (j < S) {
    score = 0;
    for (int d = 0; d < kHead; ++d) score += Q[query + d] * scale * K[j * kHead + d];
  }
  const float weight = __expf(score - warpAll(score, Max()));
  weights[j] = weight / warpAll(weight, Sum());
  __syncwarp();
  if (threadIdx.x >= kHead) return;
  float value = 0;
  for (int s = 0; s < S; ++s) value += weights[s] * V[s * kHead + threadIdx.x];
  O[query + threadIdx.x] = value;
}

// Keys and values pass through shared memory a tile at a time, and the output is kept normalised.
template <bool kCausal>
__device__ void tiled(const float* Q, const float* K, const float* V, float* O, int T, float scale) {
  constexpr int kTile = 4;
  __shared__ float keys[kTile][kHead], values[kTile][kHead];
  const int t = threadIdx.x, i = blockIdx.x * kTile + t, head = blockIdx.y * T * kHead;
  float top = -INFINITY, total = 0, out[kHead] = {};
  const int end = kCausal ? min(T, (int)(blockIdx.x + 1) * kTile) : T;
  for (int base = 0; base < end; base += kTile) {
    for (int d = 0; d < kHead && base + t < T; ++d) {
      keys[t][d] = K[head + (base + t) * kHead + d];
      values[t][d] = V[head + (base + t) * kHead + d];
    }
    __syncthreads();
    if (i < T) {
      const int count = min(kTile, (kCausal ? i + 1 : T) - base);
      float scores[kTile], tileTop = -INFINITY, tileTotal = 0;
      for (int j = 0; j < count; ++j) {
        float dot = 0;
        for (int d = 0; d < kHead; ++d) dot += Q[head + i * kHead + d] * keys[j][d];
        scores[j] = dot * scale;
        if (scores[j] > tileTop) tileTop = scores[j];
      }
      for (int j = 0; j < count; ++j) tileTotal += scores[j] = __expf(scores[j] - tileTop);
      const float nextTop = max(top, tileTop), old = __expf(top - nextTop) * total, fresh = __expf(tileTop - nextTop);
      total = old + fresh * tileTotal;
      top = nextTop;
      for (int d = 0; d < kHead; ++d) {
        float value = 0;
        for (int j = 0; j < count; ++j) value += scores[j] * values[j][d];
        out[d] = (1 / total) * (old * out[d] + fresh * value);
      }
    }
    __syncthreads();
  }
  for (int d = 0; d < kHead && i < T; ++d) O[head + i * kHead + d] = out[d];
}

__global__ void attention_tiled(const float* Q, const float* K, const float* V, float* O, int T, float scale) {
  tiled<false>(Q, K, V, O, T, scale);
}

__global__ void causal_tiled(const float* Q, const float* K, const float* V, float* O, int T, float scale) {
  tiled<true>(Q, K, V, O, T, scale);
}

// The layout is [token, (q, k, v), head, channel], and a thread makes one element of the output.
__global__ void causal_packed_online(const float* qkv, float* O, int T, int H) {
  const int t = blockIdx.x, h = threadIdx.y, width = H * kHead;
  const float* query = qkv + t * 3 * width + h * kHead;
  float top = -FLT_MAX, total = 0, value = 0;
  for (int s = 0; s <= t; ++s) {
    const float* key = qkv + s * 3 * width + width + h * kHead;
    float score = 0;
    for (int d = 0; d < kHead; ++d) score += query[d] * key[d];
    score *= rsqrtf(kHead);
    const float next = fmaxf(top, score), shrink = expf(top - next), weight = expf(score - next);
    total = total * shrink + weight;
    value = value * shrink + weight * key[width + threadIdx.x];
    top = next;
  }
  O[t * width + h * kHead + threadIdx.x] = value / total;
}
