#pragma once

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/Context.h>
#include <ATen/core/Generator.h>
#include <ATen/cuda/PhiloxCudaState.h>

#include <utility>

namespace at {

/// A view of the CPU's generator, which serves both devices. Each launch draws a seed from it in the place of an
/// offset, so seeding and saved states repeat a kernel's numbers.
struct CUDAGeneratorImpl : CPUGeneratorImpl {
  static DeviceType device_type() { return kCUDA; }

  PhiloxCudaState philox_cuda_state(uint64_t /*increment*/) { return {random64(), 0}; }
  std::pair<uint64_t, uint64_t> philox_engine_inputs(uint64_t /*increment*/) { return {random64(), 0}; }
};

namespace cuda::detail {

inline const Generator& getDefaultCUDAGenerator(DeviceIndex = -1) { return at::detail::getDefaultCPUGenerator(); }
inline Generator createCUDAGenerator(DeviceIndex = -1) { return at::detail::createCPUGenerator(); }

}  // namespace cuda::detail
}  // namespace at
