// What programs take for granted under nvcc. Nothing is included before the first part.

template <class A, class B>
struct Same;
template <class A>
struct Same<A, A> {};
#define RESULT(Type, ...) static_assert(sizeof(Same<Type, decltype(__VA_ARGS__)>), #__VA_ARGS__)
#define LAYOUT(Type, size, alignment) static_assert(sizeof(Type) == size && alignof(Type) == alignment, #Type)

LAYOUT(char1, 1, 1);
LAYOUT(uchar2, 2, 2);
LAYOUT(char3, 3, 1);
LAYOUT(uchar4, 4, 4);
LAYOUT(short3, 6, 2);
LAYOUT(ushort4, 8, 8);
LAYOUT(int2, 8, 8);
LAYOUT(uint3, 12, 4);
LAYOUT(float4, 16, 16);
LAYOUT(long2, 16, 16);
LAYOUT(ulonglong3, 24, 8);
LAYOUT(double4, 32, 16);
LAYOUT(dim3, 12, 4);

struct __align__(16) Settings {
  float scale;
};
LAYOUT(Settings, 16, 16);

__managed__ int counter;
__constant__ float weights[4];

__device__ __noinline__ float twice(float x) { return 2 * x; }
static __host__ __device__ __forceinline__ float both(float x) {
  return rsqrtf(x) + exp(x) + min(x, 1.0f) + normcdff(x);
}

__global__ void __launch_bounds__(128, 2) scale(float* out, const __grid_constant__ Settings settings) {
  float f = 1;
  RESULT(float, exp(f));
  RESULT(float, std::exp(f));
  RESULT(double, sqrt(2));
  RESULT(float, abs(f));
  RESULT(long long, abs(1ll));
  RESULT(float, rsqrt(f));
  RESULT(float, pow(f, f));
  RESULT(double, pow(f, 2));
  RESULT(double, pow(2, 2));
  RESULT(double, fmax(f, 0));
  RESULT(float, fmaxf(f, 0));
  RESULT(double, max(f, 0.0));
  RESULT(unsigned, min(threadIdx.x, 4));
  RESULT(int, min(short(1), char(2)));
  RESULT(unsigned long, max(sizeof(f), 1l));
  RESULT(bool, isnan(f));
  RESULT(int, __shfl_sync(~0u, true, 0));
  const uint3 index = threadIdx;
  const dim3 extent = blockDim;
  assert(index.x < INT_MAX);
  out[index.x] = twice(settings.scale) * both(weights[0]) + extent.x * warpSize + M_PI;
}

void launch(float* host) {
  dim3 blockDim(128), gridDim(2, 1);
  float* device;
  cudaStream_t stream;
  cudaDeviceProp properties;
  int blocks, threads;
  cudaGetDeviceProperties(&properties, 0);
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaMalloc(&device, properties.multiProcessorCount * sizeof(float));
  cudaMemcpyToSymbol(weights, host, sizeof(weights));
  cudaFuncSetAttribute(scale, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 16);
  cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, scale);
  scale<<<gridDim, blockDim, 0, stream>>>(device, {both(float(rand() + clock()))});
  memset(host, 0, strlen(cudaGetErrorString(cudaGetLastError())));
  free(malloc(1));
}

static_assert(std::numeric_limits<char>::digits >= 7 && std::make_pair(1, 2).second == 2, "");
RESULT(int, toupper('a'));

#include <cooperative_groups.h>

LAYOUT(__half, 2, 2);
static_assert(sizeof(uintptr_t) == sizeof(std::uint64_t) && FLT_MAX > UINT32_MAX, "");

#include <cuComplex.h>
#include <cuda.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_pipeline_primitives.h>
#include <cuda_profiler_api.h>
#include <cuda_runtime_api.h>
#include <device_launch_parameters.h>
#include <math_constants.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <complex>
#include <iostream>
#include <limits>
#include <memory>
#include <random>
#include <vector>

using namespace std;

LAYOUT(half, 2, 2);
LAYOUT(nv_bfloat162, 4, 4);
static_assert(CUDA_VERSION == CUDART_VERSION && CUDART_VERSION / 1000 == __CUDACC_VER_MAJOR__, "");

__global__ void clamp(half2* out, float x) {
  __shared__ half2 staged[32];
  staged[threadIdx.x] = __float2half2_rn(max(min(x, CUDART_PI_F), std::fmin(x, std::abs(x))) + std::isinf(x));
  out[threadIdx.x] += staged[threadIdx.x];
}

void report() {
  mt19937 engine(chrono::steady_clock::now().time_since_epoch().count());
  vector<half> values(4, half(normal_distribution<float>()(engine)));
  cout << float(values[0]) << abs(complex<double>(1, 2) * exp(1.0)) << max(1, 2) << *make_shared<int>(3) << endl;
}

#include <cublasLt.h>
#include <cublas_v2.h>
#include <curand_kernel.h>
#include <curand_normal.h>
#include <curand_philox4x32_x.h>
#include <curand_uniform.h>

bool baseline(const float* a, float* c, int n) {
  cublasHandle_t handle;
  const float one = 1;
  cublasCreate_v2(&handle);
  cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_T, n, n, n, &one, a, n, a, n, &one, c, n);
  cublasGemmEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, a, CUDA_R_32F, n, a, CUDA_R_32F, n, &one, c, CUDA_R_32F,
               n, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
  return cublasDestroy(handle) == CUBLAS_STATUS_SUCCESS;
}
