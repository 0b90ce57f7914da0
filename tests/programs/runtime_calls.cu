// What each call of the runtime answers, to good arguments and to bad ones.
#include <cuda.h>
#include <cuda_profiler_api.h>
#include <driver_functions.h>
#include <nvtx3/nvToolsExt.h>

#include <cstdint>
#include <cstring>

#include "expect.h"

__managed__ int counter = 40;
__device__ int table[4] = {1, 2, 3, 4};
__device__ int* intoTable = table + 2;
__device__ float unused[3];
__constant__ int step = 5;
const __device__ int fixed[2] = {7, 8};

struct alignas(64) Wide {
  int values[16];
};

__global__ void bump() { counter += step + *intoTable + fixed[counter & 1]; }

__global__ void __launch_bounds__(128) store(char tag, Wide wide, int* out) {
  out[threadIdx.x] = tag + wide.values[threadIdx.x];
}

// The second store is lost if the pointers are taken to differ.
__global__ void overlap(int* a, int* b) {
  *a = 1;
  *b = 2;
  *a += 10;
}

__global__ void stray(int* data, int n) {
  data[n + threadIdx.x] = 0;
  if (threadIdx.x == 0) data[0] = 1 + (static_cast<volatile int*>(data)[-n] & 0);
}

void symbols() {
  EXPECT(counter == 40);
  counter += 2;
  bump<<<1, 1>>>();
  CHECK(cudaDeviceSynchronize());
  EXPECT(counter == 42 + 5 + 3 + 7);

  int values[4] = {10, 20};
  int* address;
  size_t size;
  CHECK(cudaMemcpyToSymbol(step, values, sizeof step));
  CHECK(cudaGetSymbolAddress((void**)&address, step));
  CHECK(cudaMemcpy(values + 2, address, sizeof(int), cudaMemcpyDeviceToHost));
  CHECK(cudaMemcpyFromSymbol(values + 3, table, sizeof(int), 3 * sizeof(int)));
  EXPECT(values[2] == 10 && values[3] == 4);
  CHECK(cudaMemcpyToSymbol(table, values, sizeof table));
  CHECK(cudaGetSymbolSize(&size, unused));
  EXPECT(size == sizeof unused);
  FAILS(cudaMemcpyToSymbol(table, values, sizeof table, 1), cudaErrorInvalidValue);
  FAILS(cudaMemcpyToSymbol(values, values, 4), cudaErrorInvalidSymbol);
  FAILS(cudaMemcpyToSymbol(table, values, 4, 0, cudaMemcpyDeviceToHost), cudaErrorInvalidMemcpyDirection);
}

cudaMemoryType typeOf(const void* pointer) {
  cudaPointerAttributes attributes;
  CHECK(cudaPointerGetAttributes(&attributes, pointer));
  return attributes.type;
}

void allocations() {
  int *device, *managed, *pinned, *mapped, own[8] = {};
  FAILS(cudaMalloc(&device, size_t{1} << 50), cudaErrorMemoryAllocation);
  FAILS(cudaMalloc(&device, SIZE_MAX), cudaErrorMemoryAllocation);
  CHECK(cudaMalloc(&device, 0));
  CHECK(cudaMallocManaged(&managed, 0));
  EXPECT(device == nullptr && managed == nullptr);
  CHECK(cudaMalloc(&device, 400));
  CHECK(cudaMallocManaged(&managed, 4));
  CHECK(cudaHostAlloc(&pinned, 4, cudaHostAllocMapped));
  EXPECT(typeOf(device + 99) == cudaMemoryTypeDevice && typeOf(device + 100) == cudaMemoryTypeUnregistered);
  EXPECT(typeOf(managed) == cudaMemoryTypeManaged && typeOf(pinned) == cudaMemoryTypeHost);

  FAILS(cudaHostGetDevicePointer(&mapped, own, 0), cudaErrorInvalidValue);
  overlap<<<1, 1>>>(own, own);
  CHECK(cudaHostRegister(own, sizeof own, cudaHostRegisterMapped));
  FAILS(cudaHostRegister(own + 7, 8, 0), cudaErrorHostMemoryAlreadyRegistered);
  CHECK(cudaHostGetDevicePointer(&mapped, own + 1, 0));
  overlap<<<1, 1>>>(mapped, mapped);
  CHECK(cudaHostUnregister(own));
  EXPECT(own[0] == 12 && own[1] == 12);
  FAILS(cudaHostUnregister(own), cudaErrorHostMemoryNotRegistered);

  stray<<<1, 1024>>>(device, 100);
  CHECK(cudaMemcpy(own, device, 4, cudaMemcpyDefault));
  EXPECT(own[0] == 1);
  CHECK(cudaMemPrefetchAsync(managed, 4, cudaCpuDeviceId));
  CHECK(cudaStreamAttachMemAsync(cudaStreamPerThread, managed, 4));
  FAILS(cudaStreamAttachMemAsync(cudaStreamPerThread, managed, 2), cudaErrorInvalidValue);
  FAILS(cudaMemPrefetchAsync(device, 4, 0), cudaErrorInvalidValue);
  FAILS(cudaMemcpy(own, device + 99, 8, cudaMemcpyDeviceToHost), cudaErrorInvalidValue);
  FAILS(cudaMemcpy(own, device, 4, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
  FAILS(cudaMemcpy(own, device, 4, cudaMemcpyKind(7)), cudaErrorInvalidMemcpyDirection);
  FAILS(cudaMemset(device, 0, 401), cudaErrorInvalidValue);
  CHECK(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
  FAILS(cudaFree(device + 1), cudaErrorInvalidValue);
  FAILS(cudaFree(pinned), cudaErrorInvalidValue);
  CHECK(cudaFree(device));
  FAILS(cudaFree(device), cudaErrorInvalidValue);
}

void boxes() {
  unsigned char host[3][4][5], back[3][4][5];
  for (int i = 0; i < 60; ++i) host[i / 20][i / 5 % 4][i % 5] = i;
  cudaPitchedPtr device;
  CHECK(cudaMalloc3D(&device, make_cudaExtent(5, 4, 3)));
  CHECK(cudaMemset3D(device, 99, make_cudaExtent(5, 4, 3)));
  cudaMemcpy3DParms in = {};
  in.srcPtr = make_cudaPitchedPtr(host, 5, 5, 4);
  in.dstPtr = device;
  in.dstPos = make_cudaPos(2, 1, 1);
  in.extent = make_cudaExtent(3, 2, 2);
  in.kind = cudaMemcpyHostToDevice;
  CHECK(cudaMemcpy3D(&in));
  CHECK(cudaMemcpy2D(back, 5, device.ptr, device.pitch, 5, 12, cudaMemcpyDeviceToHost));
  for (int i = 0; i < 60; ++i) {
    const int z = i / 20, y = i / 5 % 4, x = i % 5;
    EXPECT(back[z][y][x] == (z >= 1 && y >= 1 && y < 3 && x >= 2 ? host[z - 1][y - 1][x - 2] : 99));
  }
  in.dstPos.z = 2;
  FAILS(cudaMemcpy3D(&in), cudaErrorInvalidValue);
  FAILS(cudaMemcpy2D(back, 4, device.ptr, device.pitch, 5, 2, cudaMemcpyDeviceToHost), cudaErrorInvalidPitchValue);
}

void pools() {
  cudaMemPool_t pool;
  uint64_t used, high;
  void *first, *second;
  CHECK(cudaDeviceGetDefaultMemPool(&pool, 0));
  CHECK(cudaMallocAsync(&first, 1000, 0));
  CHECK(cudaMallocAsync(&second, 24, pool, 0));
  CHECK(cudaFreeAsync(first, 0));
  CHECK(cudaStreamSynchronize(0));
  CHECK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used));
  CHECK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &high));
  EXPECT(used == 24 && high == 1024);
  FAILS(cudaMemPoolDestroy(pool), cudaErrorInvalidValue);
}

void launches() {
  int* out;
  CHECK(cudaMallocManaged(&out, 64));
  cudaLaunchConfig_t configuration = {1, 16};
  CHECK(cudaLaunchKernelEx(&configuration, store, 3, Wide{{0, 10}}, out));
  CHECK(cudaDeviceSynchronize());
  EXPECT(out[0] == 3 && out[1] == 13);

  Wide wide = {};
  char tag = 0;
  void* arguments[] = {&tag, &wide, &out};
  FAILS(cudaLaunchKernel(store, 0, 1, arguments), cudaErrorInvalidConfiguration);
  FAILS(cudaLaunchKernel(store, dim3(1, 65536), 1, arguments), cudaErrorInvalidConfiguration);
  FAILS(cudaLaunchKernel(store, 1, 129, arguments), cudaErrorInvalidValue);
  FAILS(cudaLaunchKernel(store, 1, 16, arguments, 48 * 1024 + 1), cudaErrorInvalidValue);
  FAILS(cudaLaunchKernel(symbols, 1, 1, arguments), cudaErrorInvalidDeviceFunction);
  FAILS(cudaFuncSetAttribute(store, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 20), cudaErrorInvalidValue);
  CHECK(cudaFuncSetAttribute(store, cudaFuncAttributeMaxDynamicSharedMemorySize, 80 * 1024));
  CHECK(cudaLaunchKernel(store, 1, 16, arguments, 80 * 1024));

  int blocks, threads, multiprocessors;
  CHECK(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
  CHECK(cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, store));
  EXPECT(threads == 128 && blocks == 16 * multiprocessors);
  CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, store, 16, 80 * 1024));
  EXPECT(blocks == 2);
  FAILS(cudaLaunchCooperativeKernel(store, 2 * multiprocessors + 1, 16, arguments, 80 * 1024),
        cudaErrorCooperativeLaunchTooLarge);
}

void device() {
  int value;
  size_t limit;
  FAILS(cudaSetDevice(1), cudaErrorInvalidDevice);
  FAILS(cudaDeviceGetAttribute(&value, cudaDeviceAttr(0), 0), cudaErrorInvalidValue);
  CHECK(cudaDeviceGetAttribute(&value, cudaDevAttrMaxBlockDimZ, 0));
  EXPECT(value == 64);
  CHECK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 1 << 26));
  CHECK(cudaDeviceGetLimit(&limit, cudaLimitMallocHeapSize));
  EXPECT(limit == 1 << 26);
  FAILS(cudaDeviceSetLimit(cudaLimit(7), 1), cudaErrorUnsupportedLimit);
  EXPECT(strcmp(cudaGetErrorString(cudaErrorMemoryAllocation), "out of memory") == 0);

  void *memory, *pooled;
  cudaStream_t stream;
  CHECK(cudaMalloc(&memory, 1));
  CHECK(cudaStreamCreate(&stream));
  CHECK(cudaMallocAsync(&pooled, 1, stream));
  CHECK(cudaDeviceReset());
  CHECK(cudaFree(pooled));
  FAILS(cudaFree(memory), cudaErrorInvalidValue);
  FAILS(cudaStreamSynchronize(stream), cudaErrorInvalidResourceHandle);
  CHECK(cudaDeviceGetLimit(&limit, cudaLimitMallocHeapSize));
  EXPECT(limit == 8 << 20);
}

void driverStatuses() {
  const char* text = nullptr;
  EXPECT(cuGetErrorString(CUDA_ERROR_ASSERT, &text) == CUDA_SUCCESS && !strcmp(text, "CUDA_ERROR_ASSERT"));
  EXPECT(cuGetErrorName(CUresult(99), &text) == CUDA_ERROR_INVALID_VALUE && !text);
  EXPECT(int(CUDA_ERROR_LAUNCH_FAILED) == int(cudaErrorLaunchFailure));
}

int main() {
  driverStatuses();
  nvtxRangePush("all");
  CHECK(cudaProfilerStart());
  // The reset at the end of a round must leave things as they were at its start.
  for (int round = 0; round < 2; ++round) {
    symbols();
    allocations();
    boxes();
    pools();
    launches();
    device();
  }
  nvtxRangePop();
  printf("PASS\n");
}
