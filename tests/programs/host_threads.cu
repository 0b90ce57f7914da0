// Host threads that share the runtime, a stream, events and a graph, and that all make each kernel's first launch.
#include <atomic>
#include <thread>
#include <vector>

#include "expect.h"

constexpr int kThreads = 4;
constexpr int kRounds = 40;
constexpr int kCount = 4096;

__device__ int launches;

__global__ void addOne(int* values) {
  ++values[blockIdx.x * blockDim.x + threadIdx.x];
  if (blockIdx.x == 0 && threadIdx.x == 0) atomicAdd(&launches, 1);
}

// It needs all its blocks at once, and so more threads than there are cores.
__global__ void meet(int* arrived) {
  atomicAdd(arrived, 1);
  while (atomicAdd(arrived, 0) < gridDim.x) {
  }
}

void addOneTo(int* values, cudaStream_t stream) { addOne<<<kCount / 64, 64, 0, stream>>>(values); }

int* newZeros(cudaStream_t stream) {
  int* values;
  CHECK(cudaMallocAsync(&values, kCount * sizeof(int), stream));
  CHECK(cudaMemsetAsync(values, 0, kCount * sizeof(int), stream));
  return values;
}

int takeFirst(int* values, cudaStream_t stream) {
  int first = -1;
  CHECK(cudaMemcpyAsync(&first, values, sizeof first, cudaMemcpyDeviceToHost, stream));
  CHECK(cudaFreeAsync(values, stream));
  CHECK(cudaStreamSynchronize(stream));
  return first;
}

cudaStream_t newStream() {
  cudaStream_t stream;
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

/// Each thread gets a stream of its own, and none starts before all can.
template <typename Work>
void atOnce(const Work& work) {
  std::atomic<int> ready = 0;
  std::vector<std::thread> threads;
  for (int i = 0; i < kThreads; ++i) {
    threads.emplace_back([&] {
      for (++ready; ready < kThreads;) std::this_thread::yield();
      const cudaStream_t stream = newStream();
      work(stream);
      CHECK(cudaStreamSynchronize(stream));
      CHECK(cudaStreamDestroy(stream));
      CHECK(cudaGetLastError());
    });
  }
  for (std::thread& thread : threads) thread.join();
}

void count(void* calls) { ++*static_cast<int*>(calls); }

void ownStreams() {
  atOnce([](cudaStream_t stream) {
    int* values = newZeros(stream);
    int calls = 0;
    for (int i = 0; i < kRounds; ++i) {
      cudaFuncAttributes attributes;
      CHECK(cudaFuncSetAttribute(addOne, cudaFuncAttributeMaxDynamicSharedMemorySize, i));
      CHECK(cudaFuncGetAttributes(&attributes, addOne));
      size_t limit, free, total;
      CHECK(cudaDeviceGetLimit(&limit, cudaLimitMallocHeapSize));
      CHECK(cudaMemGetInfo(&free, &total));
      addOneTo(values, stream);
      if (i % 4 == 0) CHECK(cudaLaunchHostFunc(stream, count, &calls));
      if (i % 16 == 0) CHECK(cudaDeviceSynchronize());
    }
    EXPECT(takeFirst(values, stream) == kRounds && calls == kRounds / 4);
  });
}

void oneStreamAndEvent() {
  const cudaStream_t shared = newStream();
  int* values = newZeros(shared);
  cudaEvent_t start, latest;
  CHECK(cudaEventCreate(&start));
  CHECK(cudaEventCreate(&latest));
  CHECK(cudaEventRecord(start, shared));
  int calls = 0;
  atOnce([&](cudaStream_t own) {
    for (int i = 0; i < kRounds; ++i) {
      addOneTo(values, shared);
      CHECK(cudaLaunchHostFunc(shared, count, &calls));
      CHECK(cudaEventRecord(latest, shared));
      CHECK(cudaStreamWaitEvent(own, latest));
      if (i % 8 == 0) CHECK(cudaEventSynchronize(latest));
      float milliseconds = 0;
      const cudaError_t status = cudaEventElapsedTime(&milliseconds, start, latest);
      EXPECT((status == cudaSuccess || status == cudaErrorNotReady) && milliseconds >= 0);
    }
  });
  EXPECT(takeFirst(values, shared) == kThreads * kRounds && calls == kThreads * kRounds);
}

cudaGraphExec_t capture(cudaStream_t stream, int* values, int* calls) {
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
  addOneTo(values, stream);
  CHECK(cudaFreeAsync(newZeros(stream), stream));
  CHECK(cudaLaunchHostFunc(stream, count, calls));
  CHECK(cudaStreamEndCapture(stream, &graph));
  CHECK(cudaGraphInstantiate(&executable, graph, 0));
  CHECK(cudaGraphDestroy(graph));
  return executable;
}

// The launches of one executable graph take turns, in whichever streams they are.
void graphs() {
  const cudaStream_t stream = newStream();
  int* values = newZeros(stream);
  CHECK(cudaStreamSynchronize(stream));
  int calls = 0;
  const cudaGraphExec_t shared = capture(stream, values, &calls);
  atOnce([&](cudaStream_t own) {
    int* ownValues = newZeros(own);
    int ownCalls = 0;
    for (int i = 0; i < kRounds; ++i) {
      const cudaGraphExec_t executable = capture(own, ownValues, &ownCalls);
      CHECK(cudaGraphLaunch(executable, own));
      CHECK(cudaGraphLaunch(shared, own));
      CHECK(cudaGraphExecDestroy(executable));
    }
    EXPECT(takeFirst(ownValues, own) == kRounds && ownCalls == kRounds);
  });
  EXPECT(takeFirst(values, stream) == kThreads * kRounds && calls == kThreads * kRounds);
}

void waitingBlocks() {
  const int blocks = std::thread::hardware_concurrency() + 6;
  atOnce([&](cudaStream_t stream) {
    int* arrived = newZeros(stream);
    meet<<<blocks, 1, 0, stream>>>(arrived);
    EXPECT(takeFirst(arrived, stream) == blocks);
  });
}

int main() {
  ownStreams();
  oneStreamAndEvent();
  graphs();
  waitingBlocks();
  int total = 0;
  CHECK(cudaMemcpyFromSymbol(&total, launches, sizeof total));
  EXPECT(total == 4 * kThreads * kRounds);
  printf("PASS\n");
}
