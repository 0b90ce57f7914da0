// A wait within the block, in a loop with barriers: values and exits cross into and out of the stretch that holds it.
#include "expect.h"

constexpr int kThreads = 96, kLeaver = 40;

__global__ void countDown(int* out, int rounds) {
  __shared__ volatile int turn;
  __shared__ int passed[kThreads];
  const int me = threadIdx.x;
  int sum = 0;
  for (int round = 0; round < rounds; ++round) {
    if (me == 0) turn = kThreads - 1;
    __syncthreads();
    const int before = sum + me;
    while (turn != me) {
    }
    const int seen = turn;
    turn = round > 1 && me == kLeaver + 1 ? me - 2 : me - 1;
    if (round == 1 && me == kLeaver) return;
    passed[me] = seen + round;
    __syncthreads();
    out[me] = sum = before + seen + passed[me % 32];
  }
}

int main() {
  int* out;
  CHECK(cudaMallocManaged(&out, kThreads * sizeof(int)));
  countDown<<<1, kThreads>>>(out, 3);
  CHECK(cudaDeviceSynchronize());
  for (int i = 0; i < kThreads; ++i) EXPECT(out[i] == (i == kLeaver ? 2 * i + i % 32 : 3 * (2 * i + i % 32) + 3));
  puts("PASS");
}
