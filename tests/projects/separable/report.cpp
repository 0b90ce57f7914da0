#include <cuda_runtime.h>

#include <cstdio>

int report(int sum, int ownRuns, int otherRuns) {
  std::printf("%d %d %d\n", sum, ownRuns, otherRuns);
  return cudaGetLastError();
}
