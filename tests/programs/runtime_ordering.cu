// Work that waits for the host, the order between streams, many host threads, fork, and static objects.
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <thread>
#include <vector>

#include "expect.h"

__global__ void awaitFlag(volatile int* flag, int* value) {
  while (*flag == 0) {
  }
  *value = *flag;
}

__global__ void append(int* value, int digit) { *value = *value * 10 + digit; }

int* newInt() {
  int* value;
  CHECK(cudaMallocManaged(&value, sizeof(int)));
  *value = 0;
  return value;
}

void kernelWaitsForHost() {
  int *flag = newInt(), *value = newInt(), *apart = newInt();
  cudaStream_t blocking, free, follower;
  cudaEvent_t start, done;
  CHECK(cudaStreamCreate(&blocking));
  CHECK(cudaStreamCreateWithFlags(&free, cudaStreamNonBlocking));
  CHECK(cudaStreamCreateWithFlags(&follower, cudaStreamNonBlocking));
  CHECK(cudaEventCreate(&start));
  CHECK(cudaEventCreate(&done));
  float milliseconds;
  FAILS(cudaEventElapsedTime(&milliseconds, start, done), cudaErrorInvalidResourceHandle);

  CHECK(cudaEventRecord(start, blocking));
  awaitFlag<<<1, 1, 0, blocking>>>(flag, value);
  append<<<1, 1>>>(value, 2);
  append<<<1, 1, 0, cudaStreamPerThread>>>(value, 3);
  CHECK(cudaEventRecord(done, cudaStreamPerThread));
  CHECK(cudaStreamWaitEvent(follower, done));
  append<<<1, 1, 0, follower>>>(value, 4);
  CHECK(cudaStreamDestroy(blocking));

  append<<<1, 1, 0, free>>>(apart, 9);
  CHECK(cudaStreamSynchronize(free));
  EXPECT(*apart == 9 && *value == 0);
  EXPECT(cudaStreamQuery(0) == cudaErrorNotReady && cudaEventQuery(done) == cudaErrorNotReady);
  EXPECT(cudaEventElapsedTime(&milliseconds, start, done) == cudaErrorNotReady);
  CHECK(cudaGetLastError());

  // The child must not wait for the parent's kernel.
  if (fork() == 0) {
    append<<<1, 1>>>(apart, 1);
    _exit(cudaDeviceSynchronize() == cudaSuccess && *apart == 91 ? 0 : 1);
  }
  int status = -1;
  wait(&status);
  EXPECT(status == 0);

  const int one = 1;
  CHECK(cudaMemcpyAsync(flag, &one, sizeof one, cudaMemcpyDefault, free));
  CHECK(cudaStreamSynchronize(follower));
  EXPECT(*value == 1234);
  CHECK(cudaEventElapsedTime(&milliseconds, start, done));
  EXPECT(milliseconds > 0);
}

void hostFunctionWaitsForHost() {
  static std::atomic<bool> open = false;
  int* value = newInt();
  const auto gate = [](void* value) {
    while (!open) std::this_thread::yield();
    *static_cast<int*>(value) = 5;
  };
  const auto callback = [](cudaStream_t, cudaError_t status, void* value) {
    EXPECT(status == cudaSuccess && cudaDeviceSynchronize() == cudaErrorNotPermitted);
    ++*static_cast<int*>(value);
  };
  CHECK(cudaLaunchHostFunc(0, gate, value));
  // Each launch has its own copy of the argument.
  for (int digit = 1; digit <= 3; ++digit) append<<<1, 1>>>(value, digit);
  CHECK(cudaStreamAddCallback(0, callback, value, 0));
  int *staged = newInt(), pageable = 1;
  CHECK(cudaMemcpyAsync(staged, &pageable, sizeof pageable, cudaMemcpyHostToDevice));
  pageable = 2;
  open = true;
  int result = 0;
  CHECK(cudaMemcpyAsync(&result, value, sizeof result, cudaMemcpyDeviceToHost));
  EXPECT(result == 5124 && *staged == 1);
}

void copyWithinHostWaits() {
  int* pinned;
  CHECK(cudaMallocHost(&pinned, 2 * sizeof(int)));
  pinned[0] = pinned[1] = 0;
  CHECK(cudaLaunchHostFunc(0, [](void* value) { usleep(20000), *static_cast<int*>(value) = 6; }, pinned));
  CHECK(cudaMemcpyAsync(pinned + 1, pinned, sizeof(int), cudaMemcpyHostToHost));
  EXPECT(pinned[1] == 6);
}

// Not atomic, so that two launches at once would lose a step.
__global__ void increment(int* value) { ++*value; }

void manyThreads() {
  int* total = newInt();
  std::vector<std::thread> threads;
  cudaSetDevice(9);
  for (int t = 0; t < 8; ++t) {
    threads.emplace_back([total] {
      CHECK(cudaGetLastError());
      for (int i = 0; i < 300; ++i) {
        increment<<<1, 1>>>(total);
        if (i % 50 == 0) CHECK(cudaFree(newInt()));
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT(cudaGetLastError() == cudaErrorInvalidDevice);
  CHECK(cudaDeviceSynchronize());
  EXPECT(*total == 2400);
}

__global__ void negate(int* value) { *value = -*value; }

struct Lasting {
  int* value = newInt();

  Lasting() { increment<<<1, 1>>>(value); }
  ~Lasting() {
    append<<<1, 1>>>(value, 7);
    // This one has yet to be compiled.
    negate<<<1, 1>>>(value);
    CHECK(cudaDeviceSynchronize());
    EXPECT(*value == -17);
    CHECK(cudaFree(value));
    printf("PASS\n");
  }
} lasting;

int main() {
  kernelWaitsForHost();
  hostFunctionWaitsForHost();
  copyWithinHostWaits();
  manyThreads();
}
