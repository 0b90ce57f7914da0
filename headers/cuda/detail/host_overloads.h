// The runtime API's C++ overloads: typed pointers, symbols by reference, and kernels by name.
#pragma once

#ifdef __cplusplus

#include <type_traits>

#include "../cuda_runtime_api.h"

template <class Element>
cudaError_t cudaMalloc(Element** pointer, size_t bytes) {
  return cudaMalloc((void**)pointer, bytes);
}
template <class Element>
cudaError_t cudaMallocManaged(Element** pointer, size_t bytes, unsigned flags = cudaMemAttachGlobal) {
  return cudaMallocManaged((void**)pointer, bytes, flags);
}
template <class Element>
cudaError_t cudaMallocPitch(Element** pointer, size_t* pitch, size_t width, size_t height) {
  return cudaMallocPitch((void**)pointer, pitch, width, height);
}
template <class Element>
cudaError_t cudaMallocAsync(Element** pointer, size_t bytes, cudaStream_t stream) {
  return cudaMallocAsync((void**)pointer, bytes, stream);
}
template <class Element>
cudaError_t cudaMallocAsync(Element** pointer, size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
  return cudaMallocFromPoolAsync((void**)pointer, bytes, pool, stream);
}
template <class Element>
cudaError_t cudaMallocFromPoolAsync(Element** pointer, size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
  return cudaMallocFromPoolAsync((void**)pointer, bytes, pool, stream);
}
template <class Element>
cudaError_t cudaHostAlloc(Element** pointer, size_t bytes, unsigned flags) {
  return cudaHostAlloc((void**)pointer, bytes, flags);
}
template <class Element>
cudaError_t cudaMallocHost(Element** pointer, size_t bytes, unsigned flags = 0) {
  return cudaHostAlloc(pointer, bytes, flags);
}
template <class Element>
cudaError_t cudaHostGetDevicePointer(Element** pointer, void* host, unsigned flags) {
  return cudaHostGetDevicePointer((void**)pointer, host, flags);
}

template <class Symbol>
cudaError_t cudaMemcpyToSymbol(const Symbol& symbol, const void* from, size_t bytes, size_t offset = 0,
                               cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
  return cudaMemcpyToSymbol((const void*)&symbol, from, bytes, offset, kind);
}
template <class Symbol>
cudaError_t cudaMemcpyToSymbolAsync(const Symbol& symbol, const void* from, size_t bytes, size_t offset = 0,
                                    cudaMemcpyKind kind = cudaMemcpyHostToDevice, cudaStream_t stream = nullptr) {
  return cudaMemcpyToSymbolAsync((const void*)&symbol, from, bytes, offset, kind, stream);
}
template <class Symbol>
cudaError_t cudaMemcpyFromSymbol(void* to, const Symbol& symbol, size_t bytes, size_t offset = 0,
                                 cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
  return cudaMemcpyFromSymbol(to, (const void*)&symbol, bytes, offset, kind);
}
template <class Symbol>
cudaError_t cudaMemcpyFromSymbolAsync(void* to, const Symbol& symbol, size_t bytes, size_t offset = 0,
                                      cudaMemcpyKind kind = cudaMemcpyDeviceToHost, cudaStream_t stream = nullptr) {
  return cudaMemcpyFromSymbolAsync(to, (const void*)&symbol, bytes, offset, kind, stream);
}
template <class Symbol>
cudaError_t cudaGetSymbolAddress(void** pointer, const Symbol& symbol) {
  return cudaGetSymbolAddress(pointer, (const void*)&symbol);
}
template <class Symbol>
cudaError_t cudaGetSymbolSize(size_t* bytes, const Symbol& symbol) {
  return cudaGetSymbolSize(bytes, (const void*)&symbol);
}

inline cudaError_t cudaEventCreate(cudaEvent_t* event, unsigned flags) {
  return cudaEventCreateWithFlags(event, flags);
}

// The forms of CUDA 13, which name a location and not a device.
inline cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t bytes, cudaMemLocation to, unsigned,
                                        cudaStream_t stream = nullptr) {
  return cudaMemPrefetchAsync(pointer, bytes, to.type == cudaMemLocationTypeHost ? cudaCpuDeviceId : to.id, stream);
}
inline cudaError_t cudaMemAdvise(const void* pointer, size_t bytes, cudaMemoryAdvise advice, cudaMemLocation where) {
  return cudaMemAdvise(pointer, bytes, advice, where.type == cudaMemLocationTypeHost ? cudaCpuDeviceId : where.id);
}

template <class Kernel>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, Kernel* kernel) {
  return cudaFuncGetAttributes(attributes, (const void*)kernel);
}
template <class Kernel>
cudaError_t cudaFuncSetAttribute(Kernel* kernel, cudaFuncAttribute attribute, int value) {
  return cudaFuncSetAttribute((const void*)kernel, attribute, value);
}
template <class Kernel>
cudaError_t cudaFuncSetCacheConfig(Kernel* kernel, cudaFuncCache preference) {
  return cudaFuncSetCacheConfig((const void*)kernel, preference);
}
template <class Kernel>
cudaError_t cudaFuncSetSharedMemConfig(Kernel* kernel, cudaSharedMemConfig bankSize) {
  return cudaFuncSetSharedMemConfig((const void*)kernel, bankSize);
}
template <class Kernel>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Kernel kernel, int threads, size_t sharedBytes) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void*)kernel, threads, sharedBytes);
}
template <class Kernel>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, Kernel kernel, int threads,
                                                                   size_t sharedBytes, unsigned flags) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, (const void*)kernel, threads, sharedBytes,
                                                                flags);
}

template <class Kernel>
cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* sharedBytes, Kernel kernel, int blocks, int threads) {
  return cudaOccupancyAvailableDynamicSMemPerBlock(sharedBytes, (const void*)kernel, blocks, threads);
}

/// The largest of the blocks that keep the most threads resident, and how many of them fill the device.
template <class Kernel, class SharedBytesOf>
cudaError_t cudaOccupancyMaxPotentialBlockSizeVariableSMemWithFlags(int* blocks, int* threads, Kernel kernel,
                                                                    SharedBytesOf sharedBytesOf, int threadLimit = 0,
                                                                    unsigned flags = 0) {
  if (!blocks || !threads || threadLimit < 0) return cudaErrorInvalidValue;
  int multiprocessors = 0;
  cudaFuncAttributes attributes;
  cudaError_t status = cudaFuncGetAttributes(&attributes, (const void*)kernel);
  if (status == cudaSuccess) status = cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
  if (status != cudaSuccess) return status;
  if (threadLimit == 0 || threadLimit > attributes.maxThreadsPerBlock) threadLimit = attributes.maxThreadsPerBlock;
  *blocks = *threads = 0;
  for (int size = threadLimit; size > 0 && status == cudaSuccess; size = (size - 1) / 32 * 32) {
    int resident = 0;
    status =
        cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&resident, kernel, size, sharedBytesOf(size), flags);
    if (resident * multiprocessors * size <= *blocks * *threads) continue;
    *blocks = resident * multiprocessors;
    *threads = size;
  }
  return status;
}
template <class Kernel, class SharedBytesOf>
cudaError_t cudaOccupancyMaxPotentialBlockSizeVariableSMem(int* blocks, int* threads, Kernel kernel,
                                                           SharedBytesOf sharedBytesOf, int threadLimit = 0) {
  return cudaOccupancyMaxPotentialBlockSizeVariableSMemWithFlags(blocks, threads, kernel, sharedBytesOf, threadLimit);
}
template <class Kernel>
cudaError_t cudaOccupancyMaxPotentialBlockSizeWithFlags(int* blocks, int* threads, Kernel kernel,
                                                        size_t sharedBytes = 0, int threadLimit = 0,
                                                        unsigned flags = 0) {
  return cudaOccupancyMaxPotentialBlockSizeVariableSMemWithFlags(
      blocks, threads, kernel, [=](int) { return sharedBytes; }, threadLimit, flags);
}
template <class Kernel>
cudaError_t cudaOccupancyMaxPotentialBlockSize(int* blocks, int* threads, Kernel kernel, size_t sharedBytes = 0,
                                               int threadLimit = 0) {
  return cudaOccupancyMaxPotentialBlockSizeWithFlags(blocks, threads, kernel, sharedBytes, threadLimit);
}

template <class Kernel>
cudaError_t cudaLaunchKernel(Kernel* kernel, dim3 grid, dim3 block, void** arguments, size_t sharedBytes = 0,
                             cudaStream_t stream = nullptr) {
  return cudaLaunchKernel((const void*)kernel, grid, block, arguments, sharedBytes, stream);
}
template <class Kernel>
cudaError_t cudaLaunchCooperativeKernel(Kernel* kernel, dim3 grid, dim3 block, void** arguments, size_t sharedBytes = 0,
                                        cudaStream_t stream = nullptr) {
  return cudaLaunchCooperativeKernel((const void*)kernel, grid, block, arguments, sharedBytes, stream);
}

/// The kernel alone decides the parameter types, and the arguments convert to them.
template <class... Parameters>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* launch, void (*kernel)(Parameters...),
                               typename std::decay<Parameters>::type... arguments) {
  void* addresses[] = {&arguments..., nullptr};
  return cudaLaunchKernelExC(launch, (const void*)kernel, addresses);
}

#endif
