#include "counter.h"

__device__ int total = 1000;
__device__ int twice(int value) { return 2 * value; }

// main.cu has the same static names.
static __device__ int runs;
static __global__ void add() { total += 1, runs += 1; }

int bump() {
  add<<<1, 1>>>();
  int count = 0;
  cudaMemcpyFromSymbol(&count, runs, sizeof count);
  return count;
}
