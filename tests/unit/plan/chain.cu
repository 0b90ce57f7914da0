#include "../../../bench/fusion/chain.cu"

__constant__ float gain;

struct Affine {
  float scale, offset;
};

__global__ void affine(Affine f, const float4* x, float4* y, const float* mask, unsigned n) {
  unsigned i = threadIdx.x + blockDim.x * blockIdx.x;
  if (i >= n / 4) return;
  float4 v = x[i];
  y[i] = make_float4(v.w * f.scale, v.z + f.offset, mask ? v.y : 0, v.x);
}

__global__ void previous(const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = i > 0 ? x[i - 1] : 0;
}

__global__ void amplify(const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = gain * x[i];
}

__global__ void indirect(const float* const* table, float* y) { y[0] = table[0][1]; }
