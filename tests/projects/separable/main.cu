#include "counter.h"

static __device__ int runs;
static __global__ void add() { atomicAdd(&total, twice(threadIdx.x)), atomicAdd(&runs, 1); }

int main() {
  add<<<1, 4>>>();
  bump();
  const int otherRuns = bump();
  int sum = 0, ownRuns = 0;
  cudaMemcpyFromSymbol(&sum, total, sizeof sum);
  cudaMemcpyFromSymbol(&ownRuns, runs, sizeof ownRuns);
  return report(sum, ownRuns, otherRuns);
}
