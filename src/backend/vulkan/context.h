#pragma once

#include <cstddef>
#include <functional>
#include <mutex>

#include "backend/vulkan/api.h"

namespace rewarp::vulkan {

/// A logical device with the features that kernels can use, and one queue.
struct Context {
  /// Throws `backend_unavailable` for a device that lacks what every kernel needs.
  explicit Context(VkPhysicalDevice physical);

  VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
  VkPhysicalDeviceVulkan11Properties properties11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES};
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): the driver fills it in.
  VkPhysicalDeviceVulkan12Properties properties12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES};
  VkPhysicalDeviceMemoryProperties memory{};
  bool hasDoubles = false;
  bool hasWideAtomics = false;
  bool hasWideSharedAtomics = false;

  VkDevice device = VK_NULL_HANDLE;
  uint32_t family = 0;
  VkQueue queue = VK_NULL_HANDLE;
  std::mutex submitting;
};

/// A buffer with memory of its own, on the device or mapped into the host's.
class Buffer {
 public:
  Buffer(const Context& context, uint64_t size, bool isMapped);

  VkBuffer handle() const { return buffer_.handle; }
  uint64_t address() const { return address_; }
  std::byte* mapped() const { return static_cast<std::byte*>(mapped_); }

 private:
  Owned<VkDeviceMemory> memory_;
  Owned<VkBuffer> buffer_;
  uint64_t address_ = 0;
  void* mapped_ = nullptr;
};

/// One command buffer and a mapped buffer to go with it, for the holder of `mutex`. Copies and launches each have one,
/// so that neither waits for the other on the host.
class Channel {
 public:
  static constexpr uint64_t kStagingBytes = 4 << 20;

  explicit Channel(Context& context);

  /// Runs what `record` adds after all earlier work, and waits for it.
  void submit(std::string_view call, const std::function<void(VkCommandBuffer)>& record);

  std::mutex mutex;
  const Buffer staging;

 private:
  Context& context_;
  VkCommandPool pool_ = VK_NULL_HANDLE;
  VkCommandBuffer commands_ = VK_NULL_HANDLE;
  VkFence fence_ = VK_NULL_HANDLE;
};

}  // namespace rewarp::vulkan
