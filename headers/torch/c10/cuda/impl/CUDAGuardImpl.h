// All that PyTorch's own CUDAGuard.h needs.
#pragma once

#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAStream.h>

namespace c10::cuda::impl {

struct CUDAGuardImpl final : c10::impl::DeviceGuardImplInterface {
  static constexpr DeviceType static_type = kCUDA;

  CUDAGuardImpl() = default;
  explicit CUDAGuardImpl(DeviceType) {}

  DeviceType type() const override { return kCUDA; }
  DeviceIndex deviceCount() const noexcept override { return 1; }
  Device getDevice() const override { return kCUDA; }
  Device exchangeDevice(Device) const override { return kCUDA; }
  void setDevice(Device) const override {}
  void uncheckedSetDevice(Device) const noexcept override {}
  Stream getStream(Device) const noexcept override { return getCurrentCUDAStream(); }

  Stream exchangeStream(Stream stream) const noexcept override {
    const Stream previous = getCurrentCUDAStream();
    setCurrentCUDAStream(CUDAStream(stream));
    return previous;
  }
};

}  // namespace c10::cuda::impl
