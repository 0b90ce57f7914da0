// Threads that meet across the grid, in parts of a block, and in different iterations of a loop.
#include <cooperative_groups.h>
#include <cuda_awbarrier_primitives.h>

#include <cstdio>

#define CHECK(condition) \
  if (!(condition)) return printf("line %d: %s\n", __LINE__, #condition), 1

constexpr int kBlocks = 6, kThreads = 64, kCount = kBlocks * kThreads;
__managed__ int out[kCount];
__managed__ int changes[2];

// The smallest value spreads one place in each step, until a step changes nothing. The test of the flag makes this a
// loop that waits.
__global__ void spread(int* steps) {
  const auto grid = cooperative_groups::this_grid();
  const int i = grid.thread_rank();
  __shared__ int taken;
  if (threadIdx.x == 0) taken = 0;
  for (int step = 0;; ++step) {
    const int left = out[max(i - 1, 0)];
    grid.sync();
    if (i == 0) changes[(step + 1) % 2] = 0;
    if (left < out[i]) out[i] = left, atomicOr(&changes[step % 2], 1);
    if (threadIdx.x == 0) ++taken;
    grid.sync();
    if (*(volatile int*)&changes[step % 2] == 0) break;
  }
  if (i == kCount - kThreads) *steps = taken;
}

// One warp hands values to the other, each in a loop of its own.
__global__ void hand_over(int rounds) {
  __shared__ int box[32];
  const int lane = threadIdx.x % 32;
  if (threadIdx.x >= 32) {
    for (int round = 1; round <= rounds; ++round) {
      box[lane] = round * lane;
      asm volatile("bar.arrive 1, 64;" ::: "memory");
      __barrier_sync_count(2, 64);
    }
    return;
  }
  int sum = 0;
  for (int round = 0; round < rounds; ++round) {
    __barrier_sync_count(1, 64);
    sum += box[31 - lane];
    asm volatile("bar.arrive 2, 64;" ::: "memory");
  }
  out[lane] = sum;
}

__global__ void mirror_twice() {
  __shared__ __mbarrier_t barrier;
  __shared__ int slots[2][kThreads];
  if (threadIdx.x == 0) __mbarrier_init(&barrier, kThreads);
  __syncthreads();
  int value = threadIdx.x;
  for (int phase = 0; phase < 2; ++phase) {
    slots[phase][threadIdx.x] = value;
    const __mbarrier_token_t token = __mbarrier_arrive(&barrier);
    while (phase == 0 ? !__mbarrier_test_wait(&barrier, token) : !__mbarrier_try_wait_parity(&barrier, true, 10)) {
    }
    value += 100 * slots[phase][kThreads - 1 - threadIdx.x];
  }
  out[threadIdx.x] = value;
}

// Every lane shuffles once, in the iteration that its index picks.
__global__ void take_turns(int turns) {
  for (int turn = 0; turn < turns; ++turn) {
    if (threadIdx.x % turns == turn) out[threadIdx.x] = __shfl_xor_sync(~0u, 10 * threadIdx.x + turn, 1);
  }
}

// Lanes that have no element skip the shuffles, and add nothing. In a loop they might yet come, and are waited for.
__device__ void sum_few(int count) {
  int sum = __shfl_xor_sync(~0u, threadIdx.x, 1) ^ 1, present = 1;
  if (threadIdx.x >= count) return;
  for (int distance = 1; distance < 8; distance *= 2) {
    sum += __shfl_down_sync(~0u, sum, distance);
    present += __shfl_down_sync(~0u, present, distance);
  }
  if (threadIdx.x == 0) out[0] = 100 * sum + present;
}
__global__ void sum_few_once(int count) { sum_few(count); }
__global__ void sum_few_in_loop(int count, int rounds) {
  for (int round = 0; round < rounds; ++round) sum_few(count);
}

int main() {
  int* steps;
  CHECK(cudaMallocManaged(&steps, sizeof(int)) == cudaSuccess);
  for (int i = 0; i < kCount; ++i) out[i] = i == 100 ? 1 : 2;
  void* arguments[] = {&steps};
  CHECK(cudaLaunchCooperativeKernel((void*)spread, kBlocks, kThreads, arguments) == cudaSuccess);
  CHECK(cudaDeviceSynchronize() == cudaSuccess);
  CHECK(*steps == kCount - 100);
  for (int i = 0; i < kCount; ++i) CHECK(out[i] == (i < 100 ? 2 : 1));

  hand_over<<<1, 64>>>(40);
  CHECK(cudaDeviceSynchronize() == cudaSuccess);
  for (int i = 0; i < 32; ++i) CHECK(out[i] == 820 * (31 - i));

  mirror_twice<<<1, kThreads>>>();
  CHECK(cudaDeviceSynchronize() == cudaSuccess);
  for (int i = 0; i < kThreads; ++i) CHECK(out[i] == 10001 * i + 200 * (kThreads - 1 - i));

  take_turns<<<1, kThreads>>>(3);
  CHECK(cudaDeviceSynchronize() == cudaSuccess);
  for (int i = 0; i < kThreads; ++i) CHECK(out[i] == 10 * (i ^ 1) + (i ^ 1) % 3);

  sum_few_once<<<1, 32>>>(5);
  CHECK(cudaDeviceSynchronize() == cudaSuccess && out[0] == 1005);
  sum_few_in_loop<<<1, 32>>>(3, 1);
  CHECK(cudaDeviceSynchronize() == cudaSuccess && out[0] == 303);
  puts("PASS");
}
