#include <cstdio>
#include <vector>

__global__ void saxpy(float a, const float* x, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}

int main() {
  const int n = 1000;
  const size_t bytes = n * sizeof(float);
  std::vector<float> values(n, 1);
  float *x, *y;
  cudaMalloc(&x, bytes);
  cudaMalloc(&y, bytes);
  cudaMemcpy(x, values.data(), bytes, cudaMemcpyHostToDevice);
  cudaMemcpy(y, values.data(), bytes, cudaMemcpyHostToDevice);
  saxpy<<<(n + 255) / 256, 256>>>(2, x, y, n);
  cudaMemcpy(values.data(), y, bytes, cudaMemcpyDeviceToHost);
  printf("%g\n", values.back());
}
