#include <cuda_runtime.h>

#include <cstdio>

int main() {
  cudaDeviceProp device;
  if (cudaGetDeviceProperties(&device, 0) != cudaSuccess) return 1;
  std::printf("sm_%d%d %d\n", device.major, device.minor, CUDART_VERSION);
}
