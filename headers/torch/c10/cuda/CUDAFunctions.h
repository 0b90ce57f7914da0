// There is one device, and every index names it.
#pragma once

#include <c10/core/Device.h>
#include <c10/cuda/CUDAException.h>

#include <optional>

namespace c10::cuda {

inline DeviceIndex device_count() noexcept { return 1; }
inline DeviceIndex device_count_ensure_non_zero() { return 1; }
inline DeviceIndex current_device() { return 0; }
inline void set_device(DeviceIndex, bool = false) {}
inline bool hasPrimaryContext(DeviceIndex) { return true; }
inline std::optional<DeviceIndex> getDeviceIndexWithPrimaryContext() { return 0; }

inline cudaError_t GetDeviceCount(int* count) { return cudaGetDeviceCount(count); }
inline cudaError_t GetDevice(DeviceIndex* device) { return *device = 0, cudaSuccess; }
inline cudaError_t SetDevice(DeviceIndex, bool = false) { return cudaSuccess; }
inline cudaError_t MaybeSetDevice(DeviceIndex) { return cudaSuccess; }
inline DeviceIndex ExchangeDevice(DeviceIndex) { return 0; }
inline DeviceIndex MaybeExchangeDevice(DeviceIndex) { return 0; }

inline void device_synchronize() { C10_CUDA_CHECK(cudaDeviceSynchronize()); }
inline void stream_synchronize(cudaStream_t stream) { C10_CUDA_CHECK(cudaStreamSynchronize(stream)); }

inline void memcpy_and_sync(void* to, const void* from, int64_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  C10_CUDA_CHECK(cudaMemcpyAsync(to, from, bytes, kind, stream));
  stream_synchronize(stream);
}

}  // namespace c10::cuda
