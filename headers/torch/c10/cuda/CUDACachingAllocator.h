// Scratch memory comes from the runtime, which then knows its bounds. Nothing is cached.
#pragma once

#include <c10/core/Allocator.h>
#include <c10/cuda/CUDAStream.h>

#include <cstring>

namespace c10::cuda::CUDACachingAllocator {

inline void* raw_alloc(size_t bytes) {
  void* memory = nullptr;
  C10_CUDA_CHECK(cudaMalloc(&memory, bytes));
  return memory;
}

inline void* raw_alloc_with_stream(size_t bytes, cudaStream_t) { return raw_alloc(bytes); }
inline void raw_delete(void* memory) { C10_CUDA_CHECK_WARN(cudaFree(memory)); }

struct CUDAAllocator final : Allocator {
  DataPtr allocate(size_t bytes) override {
    void* memory = raw_alloc(bytes);
    return {memory, memory, &CUDACachingAllocator::raw_delete, kCUDA};
  }

  DeleterFnPtr raw_deleter() const override { return &CUDACachingAllocator::raw_delete; }
  void copy_data(void* to, const void* from, size_t bytes) const override { std::memcpy(to, from, bytes); }
  void* raw_alloc(size_t bytes) { return CUDACachingAllocator::raw_alloc(bytes); }
  void raw_delete(void* memory) { CUDACachingAllocator::raw_delete(memory); }
};

inline CUDAAllocator* get() {
  static CUDAAllocator allocator;
  return &allocator;
}

inline void emptyCache() {}
/// No work is still running when memory is freed.
inline void recordStream(const DataPtr&, CUDAStream) {}

}  // namespace c10::cuda::CUDACachingAllocator
