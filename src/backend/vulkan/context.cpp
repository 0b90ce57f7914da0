#include "backend/vulkan/context.h"

#include <fmt/core.h>

#include <algorithm>

#include "backend/device/failures.h"

namespace rewarp::vulkan {
namespace {

/// A chain of the structs that hold features.
struct Features {
  Features() = default;
  Features(const Features&) = delete;
  Features& operator=(const Features&) = delete;

  VkPhysicalDeviceVulkan12Features v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceVulkan11Features v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, &v12};
  VkPhysicalDeviceFeatures2 v10{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &v11};
};

uint32_t findComputeFamily(VkPhysicalDevice physical) {
  uint32_t count = 0;
  api().vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  api().vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families.data());
  const auto found = std::ranges::find_if(
      families, [](const auto& family) { return (family.queueFlags & VK_QUEUE_COMPUTE_BIT) != 0; });
  if (found == families.end()) device::unavailable("its device cannot compute", "pick another with --device");
  return found - families.begin();
}

/// The first type with all of `needed`; and with `preferred` too, if any has.
uint32_t findMemoryType(const Context& context, uint32_t allowed, VkMemoryPropertyFlags needed,
                        VkMemoryPropertyFlags preferred) {
  for (const VkMemoryPropertyFlags flags : {needed | preferred, needed}) {
    for (uint32_t i = 0; i < context.memory.memoryTypeCount; ++i) {
      if ((allowed >> i & 1) != 0 && (context.memory.memoryTypes[i].propertyFlags & flags) == flags) return i;
    }
  }
  device::driverFailed("an allocation", "the device has no suitable kind of memory");
}

void orderAll(VkCommandBuffer commands, VkPipelineStageFlags stage, VkAccessFlags access) {
  const VkMemoryBarrier barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT, access};
  api().vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, stage, 0, 1, &barrier, 0, nullptr, 0,
                             nullptr);
}

}  // namespace

Context::Context(VkPhysicalDevice physical) : family(findComputeFamily(physical)) {
  const auto require = [&](VkBool32 isThere, std::string_view what) {
    if (isThere == VK_FALSE) {
      device::unavailable(fmt::format("{} lacks {}", properties.properties.deviceName, what),
                          "update its driver, or use the webgpu or cpu back end");
    }
    return VK_TRUE;
  };
  api().vkGetPhysicalDeviceProperties(physical, &properties.properties);
  require(properties.properties.apiVersion >= VK_API_VERSION_1_2 ? VK_TRUE : VK_FALSE, "Vulkan 1.2");
  properties.pNext = &properties11;
  properties11.pNext = &properties12;
  api().vkGetPhysicalDeviceProperties2(physical, &properties);
  api().vkGetPhysicalDeviceMemoryProperties(physical, &memory);

  Features offered;
  api().vkGetPhysicalDeviceFeatures2(physical, &offered.v10);
  Features used;
  used.v10.features.shaderInt64 = require(offered.v10.features.shaderInt64, "shaderInt64");
  used.v11.storageBuffer16BitAccess = require(offered.v11.storageBuffer16BitAccess, "storageBuffer16BitAccess");
  used.v12.storageBuffer8BitAccess = require(offered.v12.storageBuffer8BitAccess, "storageBuffer8BitAccess");
  used.v12.bufferDeviceAddress = require(offered.v12.bufferDeviceAddress, "bufferDeviceAddress");
  used.v12.vulkanMemoryModel = require(offered.v12.vulkanMemoryModel, "vulkanMemoryModel");
  used.v10.features.shaderFloat64 = offered.v10.features.shaderFloat64;
  used.v12.shaderBufferInt64Atomics = offered.v12.shaderBufferInt64Atomics;
  used.v12.shaderSharedInt64Atomics = offered.v12.shaderSharedInt64Atomics;
  hasDoubles = used.v10.features.shaderFloat64 == VK_TRUE;
  hasWideAtomics = used.v12.shaderBufferInt64Atomics == VK_TRUE;
  hasWideSharedAtomics = used.v12.shaderSharedInt64Atomics == VK_TRUE;

  const float priority = 1;
  const VkDeviceQueueCreateInfo queues{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                       .queueFamilyIndex = family,
                                       .queueCount = 1,
                                       .pQueuePriorities = &priority};
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pNext = &used.v10,
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queues};
  check(api().vkCreateDevice(physical, &info, nullptr, &device), "vkCreateDevice");
  api().vkGetDeviceQueue(device, family, 0, &queue);
}

Buffer::Buffer(const Context& context, uint64_t size, bool isMapped)
    : memory_(context.device, api().vkFreeMemory), buffer_(context.device, api().vkDestroyBuffer) {
  const VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                .size = size,
                                .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                         VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                         VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  check(api().vkCreateBuffer(context.device, &info, nullptr, &buffer_.handle), "vkCreateBuffer");
  VkMemoryRequirements needs{};
  api().vkGetBufferMemoryRequirements(context.device, handle(), &needs);

  const VkMemoryAllocateFlagsInfo flags{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                        .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  const uint32_t type = isMapped
                            ? findMemoryType(context, needs.memoryTypeBits,
                                             VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
                                             VK_MEMORY_PROPERTY_HOST_CACHED_BIT)
                            : findMemoryType(context, needs.memoryTypeBits, 0, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
  const VkMemoryAllocateInfo allocation{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags, needs.size, type};
  check(api().vkAllocateMemory(context.device, &allocation, nullptr, &memory_.handle), "vkAllocateMemory");
  check(api().vkBindBufferMemory(context.device, handle(), memory_.handle, 0), "vkBindBufferMemory");
  if (isMapped) check(api().vkMapMemory(context.device, memory_.handle, 0, VK_WHOLE_SIZE, 0, &mapped_), "vkMapMemory");
  const VkBufferDeviceAddressInfo which{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr, handle()};
  address_ = api().vkGetBufferDeviceAddress(context.device, &which);
}

Channel::Channel(Context& context) : staging(context, kStagingBytes, true), context_(context) {
  const VkCommandPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                     .queueFamilyIndex = context.family};
  check(api().vkCreateCommandPool(context.device, &pool, nullptr, &pool_), "vkCreateCommandPool");
  const VkCommandBufferAllocateInfo commands{
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool_, .commandBufferCount = 1};
  check(api().vkAllocateCommandBuffers(context.device, &commands, &commands_), "vkAllocateCommandBuffers");
  const VkFenceCreateInfo fence{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
  check(api().vkCreateFence(context.device, &fence, nullptr, &fence_), "vkCreateFence");
}

void Channel::submit(std::string_view call, const std::function<void(VkCommandBuffer)>& record) {
  check(api().vkResetCommandPool(context_.device, pool_, 0), call);
  const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                       .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
  check(api().vkBeginCommandBuffer(commands_, &begin), call);
  orderAll(commands_, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT);
  record(commands_);
  orderAll(commands_, VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT);
  check(api().vkEndCommandBuffer(commands_), call);
  {
    const std::scoped_lock lock(context_.submitting);
    const VkSubmitInfo info{
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands_};
    check(api().vkQueueSubmit(context_.queue, 1, &info, fence_), call);
  }
  check(api().vkWaitForFences(context_.device, 1, &fence_, VK_TRUE, UINT64_MAX), call);
  check(api().vkResetFences(context_.device, 1, &fence_), call);
}

}  // namespace rewarp::vulkan
