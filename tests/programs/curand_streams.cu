// flags: -lcublas -lcurand
// cuRAND in kernels, against numbers recorded from NVIDIA's; and both libraries in their turn on a stream or in a
// graph.
#include <cublas_v2.h>
#include <curand_kernel.h>

#include <vector>

#include "expect.h"

constexpr int kThreads = 64;

template <class T>
T* managed(size_t count) {
  T* data;
  cudaMallocManaged(&data, count * sizeof(T));
  return data;
}

/// The last thread writes its numbers. Every thread checks that a skip is so many steps.
template <class State>
__global__ void draw(double* out, int* wrongSkips) {
  State state;
  curand_init(0xfedcba9876543210, 1000 * threadIdx.x + 7, (1ull << 40) + threadIdx.x, &state);
  State stepped = state, skipped = state;
  for (unsigned i = 0; i < 5 * threadIdx.x; ++i) curand(&stepped);
  skipahead(5 * threadIdx.x, &skipped);
  if (curand(&stepped) != curand(&skipped)) atomicAdd(wrongSkips, 1);
  if (threadIdx.x != kThreads - 1) return;
  out[0] = curand(&state);
  skipahead(1001, &state);
  skipahead_sequence(0x123456789ab, &state);
  out[1] = curand(&state);
  out[2] = curand_uniform(&state);
  out[3] = curand_uniform_double(&state);
  out[4] = curand_normal(&state);
  out[5] = curand_normal(&state);
  out[6] = curand_normal2_double(&state).y;
  out[7] = curand_log_normal(&state, 1, 0.5f);
  out[8] = curand_poisson(&state, 5000);
}

template <class State>
void checkGenerator(const std::vector<double>& want) {
  double* got = managed<double>(want.size());
  int* wrongSkips = managed<int>(1);
  *wrongSkips = 0;
  draw<State><<<1, kThreads>>>(got, wrongSkips);
  EXPECT(cudaDeviceSynchronize() == cudaSuccess && *wrongSkips == 0);
  for (size_t i = 0; i < want.size(); ++i) EXPECT(fabs(got[i] - want[i]) < 1e-5);
}

__global__ void sobolPoints(const unsigned* directions, float* out) {
  curandStateSobol32 state;
  curand_init(directions, threadIdx.x, &state);
  out[threadIdx.x] = curand_uniform(&state);
}

void checkSobol() {
  curandDirectionVectors32_t* vectors;
  EXPECT(!curandGetDirectionVectors32(&vectors, CURAND_DIRECTION_VECTORS_32_JOEKUO6));
  unsigned* directions = managed<unsigned>(32);
  float *out = managed<float>(8), got[4];
  EXPECT(!cublasSetVector(32, sizeof(unsigned), vectors[1], 1, directions, 1));
  sobolPoints<<<1, 8>>>(directions, out);
  EXPECT(!cublasGetVector(4, sizeof(float), out + 1, 2, got, 1));
  EXPECT(got[0] == 0.5f && got[1] == 0.75f && got[2] == 0.875f && got[3] == 0.625f);
}

__global__ void roundUp(float* x) { x[threadIdx.x] = ceilf(x[threadIdx.x]); }

/// x becomes ones, y gains 2 x, and then x is scaled by x.y, which never leaves the device.
void checkGraph() {
  cudaStream_t stream;
  cublasHandle_t handle;
  curandGenerator_t generator;
  cudaStreamCreate(&stream);
  EXPECT(!cublasCreate(&handle) && !cublasSetStream(handle, stream));
  EXPECT(!curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT) && !curandSetStream(generator, stream));
  float *x = managed<float>(kThreads), *y = managed<float>(kThreads), *dot = managed<float>(1), factor = 2, sum;
  cudaMemset(y, 0, kThreads * sizeof(float));

  cudaGraph_t graph;
  cudaGraphExec_t replay;
  EXPECT(!cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  EXPECT(!curandGenerateUniform(generator, x, kThreads));
  roundUp<<<1, kThreads, 0, stream>>>(x);
  EXPECT(!cublasSaxpy(handle, kThreads, &factor, x, 1, y, 1));
  EXPECT(!cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
  EXPECT(!cublasSdot(handle, kThreads, x, 1, y, 1, dot) && !cublasSscal(handle, kThreads, dot, x, 1));
  EXPECT(!cudaStreamEndCapture(stream, &graph) && !cudaGraphInstantiate(&replay, graph, 0));
  EXPECT(y[0] == 0);

  factor = 100;
  for (int i = 0; i < 3; ++i) EXPECT(!cudaGraphLaunch(replay, stream));
  EXPECT(!cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_HOST) && !cublasSasum(handle, kThreads, x, 1, &sum));
  EXPECT(sum == 6 * kThreads * kThreads);
  EXPECT(!cublasDestroy(handle) && !curandDestroyGenerator(generator));
}

int main() {
  checkGenerator<curandState>(
      {1922707969, 2022977672, 0.7031567, 0.5412415, 0.09619369, 0.8824899, -1.811276, 3.090963, 4995});
  checkGenerator<curandStateMRG32k3a>(
      {3887475878, 3655770745, 0.7673568, 0.9669158, -0.7646908, 1.169373, 0.9758495, 4.024306, 5025});
  checkGenerator<curandStatePhilox4_32_10_t>(
      {856543932, 2462961150, 0.738452, 0.115785, 0.7324482, -0.1692906, -0.9099695, 3.896502, 5130});
  checkSobol();
  checkGraph();
  puts("PASS");
}
