// Thrust's algorithms run sequentially in a kernel, and in parallel from the host in the same file.
#include <thrust/count.h>
#include <thrust/execution_policy.h>
#include <thrust/merge.h>

#include "expect.h"

__global__ void countOdd(int* values, int n) {
  values[n] = thrust::count_if(thrust::device, values, values + n, [](int value) { return value % 2 != 0; });
}

int main() {
  int* values;
  CHECK(cudaMallocManaged(&values, 10 * sizeof(int)));
  for (int i = 0; i < 9; ++i) values[i] = i;
  countOdd<<<1, 1>>>(values, 9);
  EXPECT(thrust::count(thrust::device, values, values + 10, 4) == 2);
  int* merged;
  CHECK(cudaMallocManaged(&merged, 4 * sizeof(int)));
  EXPECT(thrust::merge(thrust::device, values + 3, values + 6, values + 9, values + 10, merged) == merged + 4);
  EXPECT(merged[2] == 4 && merged[3] == 5);
  puts("PASS");
}
