#include <cstdio>

constexpr int kBlock = 256;

__global__ void sum(const int* x, int* total, int n) {
  __shared__ int partial[kBlock];
  int t = threadIdx.x;
  int i = blockIdx.x * kBlock + t;
  partial[t] = i < n ? x[i] : 0;
  for (int step = kBlock / 2; step > 0; step /= 2) {
    __syncthreads();
    if (t < step) partial[t] += partial[t + step];
  }
  if (t == 0) atomicAdd(total, partial[0]);
}

int main() {
  const int n = 1000;
  int* x = nullptr;
  int* total = nullptr;
  if (cudaMallocManaged(&x, n * sizeof(int)) != cudaSuccess) return 1;
  if (cudaMallocManaged(&total, sizeof(int)) != cudaSuccess) return 1;
  for (int i = 0; i < n; ++i) x[i] = i;
  *total = 0;

  sum<<<(n + kBlock - 1) / kBlock, kBlock>>>(x, total, n);
  if (cudaDeviceSynchronize() != cudaSuccess) return 1;

  const int expected = n * (n - 1) / 2;
  std::printf("the sum is %d, and should be %d\n", *total, expected);
  return *total == expected ? 0 : 1;
}
