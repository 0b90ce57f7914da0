// The overlay exchanges the numbers of DeviceType::CPU and DeviceType::CUDA. What an extension calls CUDA is then the
// CPU to libtorch: in a tensor, in a table's index and as an argument alike.
//
// A Device of either type is stored as libtorch's CPU. CUDA has no index there, so that it equals every tensor's
// device. CPU has the index 0, which libtorch accepts, and to which it copies as it would from a GPU.
#pragma once

#include <c10/core/DeviceType.h>
#include <c10/util/Exception.h>
#include <rewarp/checks.h>

#include <cstdint>
#include <string>

namespace rewarp::overlay {

using c10::DeviceType;

static_assert(static_cast<int>(DeviceType::CUDA) == 0, "PyTorch's headers were found ahead of rewarp's overlay");

constexpr bool isHost(DeviceType type) { return type == DeviceType::CPU || type == DeviceType::CUDA; }

constexpr DeviceType storedType(DeviceType type) { return isHost(type) ? DeviceType::CUDA : type; }

constexpr int8_t storedIndex(DeviceType type, int8_t index) {
  return type == DeviceType::CPU ? 0 : type == DeviceType::CUDA ? -1 : index;
}

inline DeviceType seenType(DeviceType type, int8_t index) {
  return type == DeviceType::CUDA && (index == 0 || SeenOnCpu::now()) ? DeviceType::CPU : type;
}

constexpr int8_t seenIndex(DeviceType seen, int8_t index) {
  return seen == DeviceType::CUDA ? 0 : seen == DeviceType::CPU ? -1 : index;
}

inline DeviceType parseDevice(const std::string& device) {
  const std::string type = device.substr(0, device.find(':'));
  TORCH_CHECK(type == "cuda" || type == "cpu" || type == "meta", "rewarp has no device '", device, "'");
  return type == "cuda" ? DeviceType::CUDA : type == "cpu" ? DeviceType::CPU : DeviceType::Meta;
}

}  // namespace rewarp::overlay
