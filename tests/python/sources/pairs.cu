// Kernels for `rewarp equiv`. Each runs as one warp.
#define EACH(i) for (int i = threadIdx.x; i < n; i += 32)

__global__ void scale(const float* x, float* y, int n, float factor) { EACH(i) y[i] = x[i] * factor; }

__global__ void scale_reordered(float factor, int n, float* y, const float* x) {
  for (int i = n - 1 - threadIdx.x; i >= 0; i -= 32) y[i] = x[i] * factor;
}

__global__ void scale_in_two_steps(const float* x, float* y, int n, float factor) {
  EACH(i) y[i] = x[i] * 3.0f * factor / 3.0f;
}

__global__ void scale_nearly(const float* x, float* y, int n, float factor) { EACH(i) y[i] = x[i] * factor * 1.01f; }

__global__ void scale_but_one(const float* x, float* y, int n, float factor) {
  EACH(i) if (i != 40) y[i] = x[i] * factor;
}

__global__ void scale_too_far(const float* x, float* y, int n, float factor) {
  EACH(i) y[i] = x[i + 1] * factor;  // fault
}

__global__ void sum(const float* x, float* y, int n) {
  float total = 0;
  for (int i = 0; i < n; ++i) total += x[i];
  if (threadIdx.x == 0) *y = total;
}

__global__ void sum_into(const float* x, float* y, int n) { EACH(i) atomicAdd(y, x[i]); }

__global__ void gather(const float* x, const int* at, float* y, int n) { EACH(i) y[i] = x[at[i]]; }

__global__ void gather_cached(const float* x, const int* at, float* y, int n) { EACH(i) y[i] = __ldg(x + __ldg(at + i)); }

__global__ void gather_clamped(const float* x, const int* at, float* y, int n) {
  EACH(i) y[i] = x[at[i]] > 1e6f ? 1e6f : x[at[i]];
}

__global__ void gather_without_nan(const float* x, const int* at, float* y, int n) {
  EACH(i) y[i] = isnan(x[at[i]]) ? 0 : x[at[i]];
}

__global__ void gather_sums(const float* x, const int* at, float* y, int n) {
  EACH(i) {
    float total = 0;
    for (int k = 0; k < n; ++k) total += x[at[k]] * x[(i + k) % n];
    y[i] = total;
  }
}

__global__ void gather_sums_backwards(const float* x, const int* at, float* y, int n) {
  EACH(i) {
    float total = 0;
    for (int k = n - 1; k >= 0; --k) total += x[at[k]] * x[(i + k) % n];
    y[i] = total;
  }
}

__global__ void look_up(const float* x, float* y, int n, float factor) { EACH(i) y[i] = x[(int)fabsf(x[i])] * factor; }
