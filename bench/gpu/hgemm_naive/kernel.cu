#include <cuda_fp16.h>

__global__ void hgemm_naive(const __half* a, const __half* b, float* c, int n) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= n || y >= n) return;
  float sum = 0.0f;
  for (int k = 0; k < n; k++) sum += __half2float(a[y * n + k]) * __half2float(b[k * n + x]);
  c[y * n + x] = sum;
}
