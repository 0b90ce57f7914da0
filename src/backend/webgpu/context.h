#pragma once

#include <webgpu.h>
#include <wgpu.h>

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "backend/device/library.h"

namespace rewarp::webgpu {

device::Library loadLibrary();

struct Api {
  const device::Library library = loadLibrary();

  REWARP_IMPORT(wgpuAdapterGetInfo);
  REWARP_IMPORT(wgpuAdapterGetLimits);
  REWARP_IMPORT(wgpuAdapterHasFeature);
  REWARP_IMPORT(wgpuAdapterInfoFreeMembers);
  REWARP_IMPORT(wgpuAdapterRequestDevice);
  REWARP_IMPORT(wgpuBindGroupLayoutRelease);
  REWARP_IMPORT(wgpuBindGroupRelease);
  REWARP_IMPORT(wgpuBufferGetConstMappedRange);
  REWARP_IMPORT(wgpuBufferMapAsync);
  REWARP_IMPORT(wgpuBufferRelease);
  REWARP_IMPORT(wgpuBufferUnmap);
  REWARP_IMPORT(wgpuCommandBufferRelease);
  REWARP_IMPORT(wgpuCommandEncoderBeginComputePass);
  REWARP_IMPORT(wgpuCommandEncoderCopyBufferToBuffer);
  REWARP_IMPORT(wgpuCommandEncoderFinish);
  REWARP_IMPORT(wgpuCommandEncoderRelease);
  REWARP_IMPORT(wgpuComputePassEncoderDispatchWorkgroups);
  REWARP_IMPORT(wgpuComputePassEncoderEnd);
  REWARP_IMPORT(wgpuComputePassEncoderRelease);
  REWARP_IMPORT(wgpuComputePassEncoderSetBindGroup);
  REWARP_IMPORT(wgpuComputePassEncoderSetPipeline);
  REWARP_IMPORT(wgpuComputePipelineRelease);
  REWARP_IMPORT(wgpuCreateInstance);
  REWARP_IMPORT(wgpuDeviceCreateBindGroup);
  REWARP_IMPORT(wgpuDeviceCreateBindGroupLayout);
  REWARP_IMPORT(wgpuDeviceCreateBuffer);
  REWARP_IMPORT(wgpuDeviceCreateCommandEncoder);
  REWARP_IMPORT(wgpuDeviceCreateComputePipeline);
  REWARP_IMPORT(wgpuDeviceCreatePipelineLayout);
  REWARP_IMPORT(wgpuDeviceCreateShaderModuleTrusted);
  REWARP_IMPORT(wgpuDeviceGetQueue);
  REWARP_IMPORT(wgpuDevicePoll);
  REWARP_IMPORT(wgpuInstanceEnumerateAdapters);
  REWARP_IMPORT(wgpuPipelineLayoutRelease);
  REWARP_IMPORT(wgpuQueueSubmit);
  REWARP_IMPORT(wgpuQueueWriteBuffer);
  REWARP_IMPORT(wgpuShaderModuleRelease);
};

/// Loads wgpu-native at the first call.
const Api& api();

template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, void (*)(Handle)>;

struct Adapter {
  WGPUAdapter handle;
  std::string name;
  bool isGpu;
};

/// Never empty.
const std::vector<Adapter>& adapters();

/// A device and its queue. Errors arrive through a callback that does not say whose they are, so only the holder of
/// `mutex` may use it.
class Context {
 public:
  explicit Context(WGPUAdapter adapter);

  WGPUDevice device() const { return device_; }
  const WGPULimits& limits() const { return limits_; }
  bool hasDoubles() const { return hasDoubles_; }

  /// Throws if anything has failed since the last call.
  void check(std::string_view call);
  Owned<WGPUBuffer> createBuffer(uint64_t size, WGPUBufferUsage usage);
  /// Offsets and sizes are multiples of 4.
  void write(WGPUBuffer buffer, uint64_t offset, std::span<const std::byte> bytes);
  void read(WGPUBuffer buffer, uint64_t offset, std::span<std::byte> bytes);

  /// Runs the commands that `record` adds to an encoder, and waits for them.
  void submit(std::string_view call, const std::function<void(WGPUCommandEncoder)>& record);

  std::mutex mutex;

 private:
  WGPUDevice device_ = nullptr;
  WGPUQueue queue_ = nullptr;
  WGPULimits limits_{};
  bool hasDoubles_ = false;
  std::optional<std::pair<WGPUErrorType, std::string>> error_;
  std::optional<std::string> loss_;
};

}  // namespace rewarp::webgpu
