#include "backend/vulkan/backend.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "backend/device/failures.h"
#include "backend/portable/device.h"
#include "backend/vulkan/context.h"
#include "backend/vulkan/spirv.h"

namespace rewarp::vulkan {
namespace {

constexpr uint64_t kAlignment = 256;

class Memory final : public device::Memory {
 public:
  /// The slack aligns the start, and gives atomics on the last bytes their whole word.
  static constexpr uint64_t kSlack = kAlignment + 4;

  Memory(const Context& context, Channel& copies, uint64_t size)
      : copies_(copies), buffer_(context, size + kSlack, false), start_(-buffer_.address() % kAlignment) {}

  uint64_t address() const override { return buffer_.address() + start_; }

  void write(uint64_t offset, std::span<const std::byte> bytes) override {
    const std::scoped_lock lock(copies_.mutex);
    for (uint64_t done = 0; done < bytes.size(); done += Channel::kStagingBytes) {
      const uint64_t size = std::min(Channel::kStagingBytes, bytes.size() - done);
      std::memcpy(copies_.staging.mapped(), bytes.data() + done, size);
      copy(copies_.staging, buffer_, {0, start_ + offset + done, size});
    }
  }

  void read(uint64_t offset, std::span<std::byte> bytes) override {
    const std::scoped_lock lock(copies_.mutex);
    for (uint64_t done = 0; done < bytes.size(); done += Channel::kStagingBytes) {
      const uint64_t size = std::min(Channel::kStagingBytes, bytes.size() - done);
      copy(buffer_, copies_.staging, {start_ + offset + done, 0, size});
      std::memcpy(bytes.data() + done, copies_.staging.mapped(), size);
    }
  }

 private:
  void copy(const Buffer& from, const Buffer& to, VkBufferCopy range) {
    copies_.submit("a copy", [&](VkCommandBuffer commands) {
      api().vkCmdCopyBuffer(commands, from.handle(), to.handle(), 1, &range);
    });
  }

  Channel& copies_;
  const Buffer buffer_;
  const uint64_t start_;
};

class Pipeline final : public portable::Pipeline {
 public:
  Pipeline(VkDevice device, Channel& launches, VkPipelineLayout layout, const Words& code)
      : launches_(launches), layout_(layout), pipeline_(device, api().vkDestroyPipeline) {
    Owned<VkShaderModule> module(device, api().vkDestroyShaderModule);
    const VkShaderModuleCreateInfo source{
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = 4 * code.size(), .pCode = code.data()};
    check(api().vkCreateShaderModule(device, &source, nullptr, &module.handle), "vkCreateShaderModule");
    const VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                           .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                     .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                                     .module = module.handle,
                                                     .pName = "main"},
                                           .layout = layout};
    check(api().vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline_.handle),
          "vkCreateComputePipelines");
  }

  void dispatch(Dim3 grid, std::span<const portable::Operand> operands) override {
    const std::vector<uint64_t> arguments = portable::packArguments(operands);
    const std::scoped_lock lock(launches_.mutex);
    std::ranges::copy(std::as_bytes(std::span(arguments)), launches_.staging.mapped());
    launches_.submit("a launch", [&](VkCommandBuffer commands) {
      const uint64_t address = launches_.staging.address();
      api().vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline_.handle);
      api().vkCmdPushConstants(commands, layout_, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof address, &address);
      api().vkCmdDispatch(commands, grid.x, grid.y, grid.z);
    });
  }

 private:
  Channel& launches_;
  VkPipelineLayout layout_;
  Owned<VkPipeline> pipeline_;
};

class Device final : public portable::Device {
 public:
  explicit Device(VkPhysicalDevice physical) : context_(physical) {
    const VkPushConstantRange address{VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(uint64_t)};
    const VkPipelineLayoutCreateInfo layout{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                            .pushConstantRangeCount = 1,
                                            .pPushConstantRanges = &address};
    check(api().vkCreatePipelineLayout(context_.device, &layout, nullptr, &layout_), "vkCreatePipelineLayout");

    const VkPhysicalDeviceLimits& limits = context_.properties.properties.limits;
    target_ = standardTarget();
    target_.name = "this Vulkan device";
    target_.hasDoubles = context_.hasDoubles;
    target_.hasWideAtomics = context_.hasWideAtomics;
    target_.hasWideSharedAtomics = context_.hasWideSharedAtomics;
    target_.isLlvmpipe = context_.properties12.driverID == VK_DRIVER_ID_MESA_LLVMPIPE;
    target_.maxBlock = {limits.maxComputeWorkGroupSize[0], limits.maxComputeWorkGroupSize[1],
                        limits.maxComputeWorkGroupSize[2]};
    target_.maxGrid = {limits.maxComputeWorkGroupCount[0], limits.maxComputeWorkGroupCount[1],
                       limits.maxComputeWorkGroupCount[2]};
    const std::string name = context_.properties.properties.deviceName;
    adopt({.deviceName = name,
           .vendor = machine::vendorIn(name + context_.properties12.driverName),
           .tool = "vulkan",
           .warpSize = machine::measured(context_.properties11.subgroupSize),
           .maxThreadsPerBlock = machine::measured(limits.maxComputeWorkGroupInvocations),
           .sharedBytesPerBlock = machine::measured(limits.maxComputeSharedMemorySize)});
  }

  std::string description() const override {
    return fmt::format("Vulkan on {} ({})", context_.properties.properties.deviceName,
                       context_.properties12.driverInfo);
  }

  std::unique_ptr<device::Memory> allocate(uint64_t size) override {
    if (size > context_.properties11.maxMemoryAllocationSize - Memory::kSlack)
      device::outOfMemory(fmt::format("an array of {} bytes", size));
    return std::make_unique<Memory>(context_, copies_, size);
  }

  std::unique_ptr<portable::Pipeline> build(portable::Shader shader) override {
    const VkPhysicalDeviceVulkan12Properties& floats = context_.properties12;
    const FloatControls controls{
        {floats.shaderSignedZeroInfNanPreserveFloat32 == VK_TRUE,
         floats.shaderSignedZeroInfNanPreserveFloat64 == VK_TRUE},
        {floats.shaderDenormPreserveFloat32 == VK_TRUE, floats.shaderDenormPreserveFloat64 == VK_TRUE}};
    return std::make_unique<Pipeline>(context_.device, launches_, layout_, generateSpirv(shader, controls));
  }

 private:
  Context context_;
  Channel copies_{context_};
  Channel launches_{context_};
  VkPipelineLayout layout_ = VK_NULL_HANDLE;
};

std::vector<device::Listing> list(const BackendOptions& /*options*/) {
  std::vector<device::Listing> listings;
  for (VkPhysicalDevice physical : physicalDevices()) {
    VkPhysicalDeviceProperties properties{};
    api().vkGetPhysicalDeviceProperties(physical, &properties);
    listings.push_back({properties.deviceName, properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU});
  }
  return listings;
}

std::unique_ptr<device::Device> open(size_t index, const BackendOptions& /*options*/) {
  return std::make_unique<Device>(physicalDevices().at(index));
}

}  // namespace

std::shared_ptr<Backend> createBackend() { return device::createBackend({"vulkan", {}, list, open}); }

std::string emit(const ir::Program& program, const EmitOptions& options, const machine::MachineShape* shape) {
  portable::Shader shader =
      portable::lower(program, portable::limitedTo(standardTarget(), shape), portable::variantOf(options));
  const Words words = generateSpirv(shader, {});
  return {reinterpret_cast<const char*>(words.data()), 4 * words.size()};
}

}  // namespace rewarp::vulkan
