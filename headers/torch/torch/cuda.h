#pragma once

#include <ATen/CPUGeneratorImpl.h>
#include <c10/core/Device.h>

#include <cstdint>
#include <mutex>

namespace torch::cuda {

inline c10::DeviceIndex device_count() { return 1; }
inline bool is_available() { return true; }
inline bool cudnn_is_available() { return false; }
/// Work ends before its call returns.
inline void synchronize(int64_t /*device*/ = -1) {}

inline void manual_seed(uint64_t seed) {
  at::Generator generator = at::detail::getDefaultCPUGenerator();
  const std::lock_guard<std::mutex> lock(generator.mutex());
  generator.set_current_seed(seed);
}

inline void manual_seed_all(uint64_t seed) { manual_seed(seed); }

}  // namespace torch::cuda
