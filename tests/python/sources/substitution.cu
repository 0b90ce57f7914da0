#include <cstdio>
#include <initializer_list>

__global__ void gemm(int n, float alpha, const float* a, const float* b, float beta, float* c) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= n || y >= n) return;
  float sum = 0;
  for (int k = 0; k < n; k++) sum += a[y * n + k] * b[k * n + x];
  c[y * n + x] = alpha * sum + beta * c[y * n + x];
}

// Two large products and a small one, of a matrix of ones with itself.
int main() {
  const int n = 352;
  float *a, *c;
  cudaMallocManaged(&a, n * n * sizeof(float));
  cudaMallocManaged(&c, n * n * sizeof(float));
  for (int i = 0; i < n * n; i++) a[i] = 1, c[i] = 0;
  for (int size : {n, n, 16}) gemm<<<dim3(size / 16, size / 16), dim3(16, 16)>>>(size, 1, a, a, 1, c);
  cudaDeviceSynchronize();
  printf("%g %g\n", c[0], c[n * n - 1]);
}
