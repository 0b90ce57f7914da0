#include "backend/vulkan/api.h"

#include <fmt/core.h>

#include "backend/device/failures.h"

namespace rewarp::vulkan {
namespace {

std::vector<VkPhysicalDevice> findDevices() {
  const VkApplicationInfo application{
      .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .pEngineName = "rewarp", .apiVersion = VK_API_VERSION_1_2};
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
  VkInstance instance = VK_NULL_HANDLE;
  uint32_t count = 0;
  if (api().vkCreateInstance(&info, nullptr, &instance) != VK_SUCCESS ||
      api().vkEnumeratePhysicalDevices(instance, &count, nullptr) != VK_SUCCESS || count == 0) {
    device::unavailable("no Vulkan driver has a device", kRemedy);
  }
  std::vector<VkPhysicalDevice> devices(count);
  check(api().vkEnumeratePhysicalDevices(instance, &count, devices.data()), "vkEnumeratePhysicalDevices");
  return devices;
}

}  // namespace

const Api& api() {
  static const Api& loaded = *new Api;
  return loaded;
}

void check(VkResult result, std::string_view call) {
  if (result == VK_SUCCESS) return;
  if (result == VK_ERROR_OUT_OF_DEVICE_MEMORY || result == VK_ERROR_OUT_OF_HOST_MEMORY) device::outOfMemory(call);
  if (result == VK_ERROR_DEVICE_LOST) device::deviceLost(call, "VK_ERROR_DEVICE_LOST");
  device::driverFailed(call, fmt::format("Vulkan's error {}", static_cast<int>(result)));
}

const std::vector<VkPhysicalDevice>& physicalDevices() {
  static const std::vector<VkPhysicalDevice>& devices = *new std::vector(findDevices());
  return devices;
}

}  // namespace rewarp::vulkan
