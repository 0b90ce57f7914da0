// libcu++ in kernels: atomics, barriers, pipelines, and the standard library of cuda::std.
#include <cooperative_groups.h>

#include <cuda/annotated_ptr>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <cuda/semaphore>
#include <cuda/std/array>
#include <cuda/std/bit>
#include <cuda/std/complex>
#include <cuda/std/tuple>

#include "expect.h"

namespace cg = cooperative_groups;
constexpr int kThreads = 64, kStages = 2, kTiles = 5;

struct Counters {
  cuda::atomic<int, cuda::thread_scope_device> sum{0};
  cuda::std::atomic<unsigned char> small{0};
  cuda::binary_semaphore<cuda::thread_scope_device> lock{1};
  float real = 0;
  long long peak = 0;
  int guarded = 0;
};

__global__ void atomics(Counters* counters) {
  counters->sum.fetch_add(threadIdx.x, cuda::memory_order_relaxed);
  ++counters->small;
  cuda::atomic_ref<float, cuda::thread_scope_device>(counters->real).fetch_add(0.5f);
  cuda::atomic_ref<long long>(counters->peak).fetch_max(1ll << threadIdx.x % 50);
  counters->lock.acquire();
  ++counters->guarded;
  counters->lock.release();
}

__global__ void reverseWithBarrier(const int* in, int* out) {
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  __shared__ alignas(16) int tile[kThreads];
  auto block = cg::this_thread_block();
  if (threadIdx.x == 0) init(&barrier, kThreads);
  block.sync();
  cuda::memcpy_async(block, tile, in, sizeof tile, barrier);
  barrier.arrive_and_wait();
  const int mine = tile[kThreads - 1 - threadIdx.x];
  barrier.wait(barrier.arrive());
  tile[threadIdx.x] = 2 * mine;
  barrier.arrive_and_wait();
  out[threadIdx.x] = tile[threadIdx.x ^ 33];
}

__global__ void sumWithPipelines(const int* in, int* out) {
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, kStages> state;
  __shared__ alignas(16) int tiles[kStages][kThreads], own[kThreads];
  auto block = cg::this_thread_block();
  auto pipeline = cuda::make_pipeline(block, &state);
  int sum = 0;
  for (int used = 0, fetched = 0; used < kTiles; ++used) {
    for (; fetched < kTiles && fetched < used + kStages; ++fetched) {
      pipeline.producer_acquire();
      cuda::memcpy_async(block, tiles[fetched % kStages], in + fetched * kThreads,
                         cuda::aligned_size_t<16>(sizeof tiles[0]), pipeline);
      pipeline.producer_commit();
    }
    pipeline.consumer_wait();
    sum += tiles[used % kStages][kThreads - 1 - threadIdx.x];
    pipeline.consumer_release();
  }

  auto alone = cuda::make_pipeline();
  alone.producer_acquire();
  cuda::memcpy_async(&own[threadIdx.x], &in[threadIdx.x], sizeof(int), alone);
  alone.producer_commit();
  cuda::pipeline_consumer_wait_prior<0>(alone);
  out[threadIdx.x] = sum + own[threadIdx.x];
}

__global__ void standardLibrary(cuda::annotated_ptr<const int, cuda::access_property::streaming> in, int* out) {
  const cuda::std::array<int, 2> sides{in[3], in[4]};
  const auto [width, height] = cuda::std::make_tuple(sides[0], sides.back());
  const cuda::std::complex<float> z(width, height);
  out[0] = lrintf(abs(z * z / conj(z)));
  out[1] = cuda::std::popcount(unsigned(in[7])) + 10 * cuda::std::countl_zero(unsigned(in[7]));
}

int main() {
  int *in, *out;
  Counters* counters;
  cudaMallocManaged(&in, kTiles * kThreads * sizeof(int));
  cudaMallocManaged(&out, kThreads * sizeof(int));
  cudaMallocManaged(&counters, sizeof(Counters));
  for (int i = 0; i < kTiles * kThreads; ++i) in[i] = i;

  atomics<<<3, kThreads>>>(new (counters) Counters);
  EXPECT(cudaDeviceSynchronize() == cudaSuccess);
  EXPECT(counters->sum == 3 * 2016 && counters->small == 192 && counters->real == 96 && counters->peak == 1ll << 49);
  EXPECT(counters->guarded == 192);

  reverseWithBarrier<<<1, kThreads>>>(in, out);
  EXPECT(cudaDeviceSynchronize() == cudaSuccess);
  for (int i = 0; i < kThreads; ++i) EXPECT(out[i] == 2 * (63 - (i ^ 33)));

  sumWithPipelines<<<1, kThreads>>>(in, out);
  EXPECT(cudaDeviceSynchronize() == cudaSuccess);
  for (int i = 0; i < kThreads; ++i) EXPECT(out[i] == kTiles * (63 - i) + 10 * kThreads + i);

  standardLibrary<<<1, 1>>>(cuda::annotated_ptr<const int, cuda::access_property::streaming>(in), out);
  EXPECT(cudaDeviceSynchronize() == cudaSuccess && out[0] == 5 && out[1] == 293);

  puts("PASS");
}
