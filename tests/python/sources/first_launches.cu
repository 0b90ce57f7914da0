// Kernels whose arguments take each form that `rewarp patch --verify` must save.
#include <cuda_fp16.h>

#include <cstdint>

struct Options {
  char tag;
  const float* in;
  float2 range;
  float* out[2];
  uint64_t mask;
  bool on;
  __half gain;
};
__constant__ float bias;
__device__ float* extra;

__global__ void structured(Options o, float** rows, float* null, double scale) {
  const int t = threadIdx.x;
  const float value = fminf(fmaxf(o.in[t] * scale + bias, o.range.x), o.range.y) * float(o.gain);
  o.out[0][t] = o.on && null == nullptr ? value : 0;
  o.out[1][t] = rows[t % 2][t] + o.tag + (o.mask >> 60) + extra[t];
}

__global__ void in_place(const float* x, float* y) { y[threadIdx.x] = x[threadIdx.x] * 3; }

__global__ void old_tail(float* x) {
  __shared__ volatile float s[64];
  const int t = threadIdx.x;
  s[t] = x[t], s[t + 32] = 0;
  for (int step = 16; step > 0; step /= 2) s[t] += s[t + step];
  if (t == 0) x[0] = s[0];
}

// The views interleave, one is read before its start, and a word ends beyond the last byte.
__global__ void views(float* odd, const float* even, unsigned char* bytes) {
  const int t = threadIdx.x;
  odd[2 * t] = even[2 * t] + even[-1 - t];
  if (t == 0) atomicCAS(reinterpret_cast<unsigned*>(bytes + 4), *reinterpret_cast<unsigned*>(bytes + 4), 7);
}

__global__ void mixed(const float* x, int* y) { y[threadIdx.x] = x[threadIdx.x]; }

// It magnifies the last bits of a maths function, in which the CPU's differs from the interpreter's.
__global__ void last_bits(int* y) { y[threadIdx.x] = __float_as_int(tanhf(threadIdx.x / 300.0f)); }

int main(int count, char**) {
  float *x, **rows;
  cudaMallocManaged(&x, 6 * 1024 * sizeof(float));
  cudaMallocManaged(&rows, 2 * sizeof(float*));
  for (int i = 0; i < 6 * 1024; ++i) x[i] = i % 17;
  rows[0] = x + 3072, rows[1] = x + 4096;
  const float half = 0.5f, *last = x + 5120;
  cudaMemcpyToSymbol(bias, &half, sizeof half);
  cudaMemcpyToSymbol(extra, &last, sizeof last);
  structured<<<1, 32>>>({-3, x, {-INFINITY, 1.25f}, {x + 1024, x + 2048}, ~0ull, true, 2.0f}, rows, nullptr, 0.1);
  for (int round = 0; round < 2; ++round) in_place<<<1, 32>>>(x, x);
  old_tail<<<1, 32>>>(x);
  unsigned char* bytes;
  cudaMallocManaged(&bytes, 5);
  views<<<1, 32>>>(x + 65, x + 64, bytes);
  mixed<<<1, 32>>>(x, reinterpret_cast<int*>(x + 32));
  if (count > 1) last_bits<<<1, 1024>>>(reinterpret_cast<int*>(x));
}
