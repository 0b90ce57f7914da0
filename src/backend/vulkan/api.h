#pragma once

#include <vulkan/vulkan.h>

#include <string_view>
#include <vector>

#include "backend/device/library.h"

namespace rewarp::vulkan {

inline constexpr const char* kRemedy =
    "install a Vulkan driver: your GPU's, or for the processor Debian's mesa-vulkan-drivers";

struct Api {
  const device::Library library{"libvulkan.so.1", kRemedy};

  REWARP_IMPORT(vkAllocateCommandBuffers);
  REWARP_IMPORT(vkAllocateMemory);
  REWARP_IMPORT(vkBeginCommandBuffer);
  REWARP_IMPORT(vkBindBufferMemory);
  REWARP_IMPORT(vkCmdBindPipeline);
  REWARP_IMPORT(vkCmdCopyBuffer);
  REWARP_IMPORT(vkCmdDispatch);
  REWARP_IMPORT(vkCmdPipelineBarrier);
  REWARP_IMPORT(vkCmdPushConstants);
  REWARP_IMPORT(vkCreateBuffer);
  REWARP_IMPORT(vkCreateCommandPool);
  REWARP_IMPORT(vkCreateComputePipelines);
  REWARP_IMPORT(vkCreateDevice);
  REWARP_IMPORT(vkCreateFence);
  REWARP_IMPORT(vkCreateInstance);
  REWARP_IMPORT(vkCreatePipelineLayout);
  REWARP_IMPORT(vkCreateShaderModule);
  REWARP_IMPORT(vkDestroyBuffer);
  REWARP_IMPORT(vkDestroyPipeline);
  REWARP_IMPORT(vkDestroyShaderModule);
  REWARP_IMPORT(vkEndCommandBuffer);
  REWARP_IMPORT(vkEnumeratePhysicalDevices);
  REWARP_IMPORT(vkFreeMemory);
  REWARP_IMPORT(vkGetBufferDeviceAddress);
  REWARP_IMPORT(vkGetBufferMemoryRequirements);
  REWARP_IMPORT(vkGetDeviceQueue);
  REWARP_IMPORT(vkGetPhysicalDeviceFeatures2);
  REWARP_IMPORT(vkGetPhysicalDeviceMemoryProperties);
  REWARP_IMPORT(vkGetPhysicalDeviceProperties);
  REWARP_IMPORT(vkGetPhysicalDeviceProperties2);
  REWARP_IMPORT(vkGetPhysicalDeviceQueueFamilyProperties);
  REWARP_IMPORT(vkMapMemory);
  REWARP_IMPORT(vkQueueSubmit);
  REWARP_IMPORT(vkResetCommandPool);
  REWARP_IMPORT(vkResetFences);
  REWARP_IMPORT(vkWaitForFences);
};

/// Loads the driver at the first call.
const Api& api();

/// Throws unless the result is success.
void check(VkResult result, std::string_view call);

/// Never empty.
const std::vector<VkPhysicalDevice>& physicalDevices();

/// A handle that belongs to a device.
template <typename Handle>
class Owned {
 public:
  using Destroy = void (*)(VkDevice, Handle, const VkAllocationCallbacks*);

  Owned(VkDevice device, Destroy destroy) : device_(device), destroy_(destroy) {}
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() { destroy_(device_, handle, nullptr); }

  Handle handle = VK_NULL_HANDLE;

 private:
  VkDevice device_;
  Destroy destroy_;
};

}  // namespace rewarp::vulkan
