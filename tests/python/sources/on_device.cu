// What a program does with a device whose memory may be its own: structs of pointers, symbols, printf, pointer tables.
#include <cstdio>
#include <vector>

struct View {
  char tag;
  int* data[2];
  int count;
};

__constant__ int factor;
__device__ unsigned counted;

__global__ void accumulate(View view) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= view.count) return;
  const int* chosen[2] = {view.data[0], view.data[0] + 1};
  atomicAdd(view.data[view.tag], factor * chosen[i & 1][i & ~1]);
  atomicAdd(&counted, 1);
}

__global__ void report(const int* total) { printf("total %d from %s\n", *total, "the device"); }

__global__ void follow(int** table) { *table[0] = 5; }

int main() {
  cudaDeviceProp properties;
  cudaGetDeviceProperties(&properties, 0);
  printf("%s\n", properties.name);

  std::vector<int> host(1001, 2);
  host.back() = 12;
  int* data;
  cudaMalloc(&data, 4 * host.size());
  cudaMemcpy(data, host.data(), 4 * host.size(), cudaMemcpyHostToDevice);
  const int three = 3;
  cudaMemcpyToSymbol(factor, &three, 4);
  accumulate<<<8, 128>>>({1, {data, data + 1000}, 1000});
  report<<<1, 1>>>(data + 1000);
  unsigned count = 0;
  cudaMemcpyFromSymbol(&count, counted, 4);
  printf("counted %u\n", count);

  int** table;
  cudaMalloc(&table, 8);
  cudaMemcpy(table, &data, 8, cudaMemcpyHostToDevice);
  follow<<<1, 1>>>(table);
  const bool isRefused = cudaGetLastError() == cudaErrorNotSupported;
  cudaMemcpy(host.data(), data, 4, cudaMemcpyDeviceToHost);
  printf("table %s\n", isRefused ? "refused" : host[0] == 5 ? "followed" : "wrong");
}
