// Compiled with --default-stream per-thread, and linked with null_stream.c compiled with that and without.
#include <thread>

#include "../../programs/expect.h"

#undef idOfNullStream
extern "C" unsigned long long idOfNullStream(), perThreadId();

__global__ void awaitFlag(volatile int* flag) {
  while (*flag == 0) {
  }
}

__global__ void increment(int* value) { ++*value; }

int main() {
  unsigned long long legacy, own;
  CHECK(cudaStreamGetId(cudaStreamLegacy, &legacy));
  CHECK(cudaStreamGetId(cudaStreamPerThread, &own));
  EXPECT(idOfNullStream() == legacy && perThreadId() == own && own != legacy);

  // In the legacy stream, the fill would wait for the kernel that waits for it.
  int* value;
  CHECK(cudaMallocManaged(&value, sizeof(int)));
  *value = 0;
  awaitFlag<<<1, 1>>>(value);
  std::thread([=] { CHECK(cudaMemset(value, 1, 1)); }).join();

  cudaGraph_t graph;
  cudaGraphExec_t executable;
  CHECK(cudaStreamBeginCapture(0, cudaStreamCaptureModeGlobal));
  increment<<<1, 1>>>(value);
  CHECK(cudaStreamEndCapture(0, &graph));
  CHECK(cudaGraphInstantiate(&executable, graph, 0));
  for (int i = 0; i < 2; ++i) CHECK(cudaGraphLaunch(executable, 0));
  CHECK(cudaStreamSynchronize(0));
  EXPECT(*value == 3);
  puts("PASS");
}
