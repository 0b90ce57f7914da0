#include "backend/webgpu/driver.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "backend/device/failures.h"
#include "backend/portable/device.h"
#include "backend/webgpu/context.h"
#include "backend/webgpu/dialect.h"
#include "support/rounding.h"

namespace rewarp::webgpu {
namespace {

using portable::Array;

/// WebGPU has no addresses, so each buffer gets a range of its own.
class Buffer final : public device::Memory {
 public:
  Buffer(Context& context, uint64_t size, uint32_t number)
      : context_(context),
        number_(number),
        buffer_(context.createBuffer(roundUp(size, 4),
                                     WGPUBufferUsage_Storage | WGPUBufferUsage_CopySrc | WGPUBufferUsage_CopyDst)) {}

  WGPUBuffer handle() const { return buffer_.get(); }
  uint64_t address() const override { return uint64_t{number_} << 32; }

  void write(uint64_t offset, std::span<const std::byte> bytes) override {
    const std::scoped_lock lock(context_.mutex);
    inWords(
        offset, bytes, [&](uint64_t at, auto words) { context_.write(handle(), at, words); },
        [&](uint64_t at, auto part) {
          Word word = wordAround(at);
          std::ranges::copy(part, word.begin() + at % 4);
          context_.write(handle(), at - at % 4, word);
        });
  }

  void read(uint64_t offset, std::span<std::byte> bytes) override {
    const std::scoped_lock lock(context_.mutex);
    inWords(
        offset, bytes, [&](uint64_t at, auto words) { context_.read(handle(), at, words); },
        [&](uint64_t at, auto part) { std::copy_n(wordAround(at).begin() + at % 4, part.size(), part.begin()); });
  }

 private:
  using Word = std::array<std::byte, 4>;

  Word wordAround(uint64_t offset) {
    Word word{};
    context_.read(handle(), offset - offset % 4, word);
    return word;
  }

  /// WebGPU copies only whole words.
  template <typename Bytes, typename Whole, typename Part>
  static void inWords(uint64_t offset, Bytes bytes, const Whole& whole, const Part& part) {
    const size_t head = std::min(roundUp(offset, 4) - offset, bytes.size());
    const size_t middle = (bytes.size() - head) / 4 * 4;
    if (head != 0) part(offset, bytes.first(head));
    if (middle != 0) whole(offset + head, bytes.subspan(head, middle));
    if (head + middle != bytes.size()) part(offset + head + middle, bytes.subspan(head + middle));
  }

  Context& context_;
  const uint32_t number_;
  const Owned<WGPUBuffer> buffer_;
};

class Pipeline final : public portable::Pipeline {
 public:
  Pipeline(Context& context, portable::Shader& shader)
      : context_(context),
        arrays_(shader.arrays),
        arguments_(
            context.createBuffer(8 * (shader.inputs.size() + 1), WGPUBufferUsage_Storage | WGPUBufferUsage_CopyDst)),
        nothing_(context.createBuffer(4, WGPUBufferUsage_Storage)) {
    std::vector<WGPUBindGroupLayoutEntry> entries;
    for (uint32_t number = 0; number < arrays_.size(); ++number) {
      const Array& array = arrays_[number];
      if (array.kind < Array::Kind::Buffer) continue;
      const WGPUBufferBindingType type =
          array.isWritten || array.isAtomic ? WGPUBufferBindingType_Storage : WGPUBufferBindingType_ReadOnlyStorage;
      entries.push_back({.binding = number, .visibility = WGPUShaderStage_Compute, .buffer = {.type = type}});
    }
    const WGPUBindGroupLayoutDescriptor group{.entryCount = entries.size(), .entries = entries.data()};
    group_.reset(api().wgpuDeviceCreateBindGroupLayout(context.device(), &group));
    WGPUBindGroupLayout groupHandle = group_.get();
    const WGPUPipelineLayoutDescriptor groups{.bindGroupLayoutCount = 1, .bindGroupLayouts = &groupHandle};
    const Owned<WGPUPipelineLayout> layout(api().wgpuDeviceCreatePipelineLayout(context.device(), &groups),
                                           api().wgpuPipelineLayoutRelease);
    context.check("createPipelineLayout");

    const std::string text = print(shader);
    WGPUShaderSourceWGSL source{.chain = {.sType = WGPUSType_ShaderSourceWGSL}, .code = {text.data(), text.size()}};
    const WGPUShaderModuleDescriptor described{.nextInChain = &source.chain};
    const Owned<WGPUShaderModule> module(
        api().wgpuDeviceCreateShaderModuleTrusted(context.device(), &described, WGPUShaderRuntimeChecks_BoundsChecks),
        api().wgpuShaderModuleRelease);
    context.check("createShaderModule");
    const WGPUComputePipelineDescriptor descriptor{
        .layout = layout.get(), .compute = {.module = module.get(), .entryPoint = {"main", WGPU_STRLEN}}};
    pipeline_.reset(api().wgpuDeviceCreateComputePipeline(context.device(), &descriptor));
    context.check("createComputePipeline");
  }

  void dispatch(Dim3 grid, std::span<const portable::Operand> operands) override {
    const std::scoped_lock lock(context_.mutex);
    const std::vector<uint64_t> arguments = portable::packArguments(operands);
    context_.write(arguments_.get(), 0, std::as_bytes(std::span(arguments)));
    std::vector<WGPUBindGroupEntry> entries;
    for (uint32_t number = 0; number < arrays_.size(); ++number) {
      if (arrays_[number].kind < Array::Kind::Buffer) continue;
      entries.push_back({.binding = number, .buffer = bufferOf(arrays_[number], operands), .size = WGPU_WHOLE_SIZE});
    }
    const WGPUBindGroupDescriptor descriptor{
        .layout = group_.get(), .entryCount = entries.size(), .entries = entries.data()};
    const Owned<WGPUBindGroup> group(api().wgpuDeviceCreateBindGroup(context_.device(), &descriptor),
                                     api().wgpuBindGroupRelease);
    context_.check("createBindGroup");
    context_.submit("a launch", [&](WGPUCommandEncoder encoder) {
      const Owned<WGPUComputePassEncoder> pass(api().wgpuCommandEncoderBeginComputePass(encoder, nullptr),
                                               api().wgpuComputePassEncoderRelease);
      api().wgpuComputePassEncoderSetPipeline(pass.get(), pipeline_.get());
      api().wgpuComputePassEncoderSetBindGroup(pass.get(), 0, group.get(), 0, nullptr);
      api().wgpuComputePassEncoderDispatchWorkgroups(pass.get(), grid.x, grid.y, grid.z);
      api().wgpuComputePassEncoderEnd(pass.get());
    });
  }

 private:
  WGPUBuffer bufferOf(const Array& array, std::span<const portable::Operand> operands) const {
    if (array.kind == Array::Kind::Arguments) return arguments_.get();
    DeviceMemory* memory = operands[array.input].memory;
    return memory != nullptr ? dynamic_cast<Buffer&>(*memory).handle() : nothing_.get();
  }

  Context& context_;
  const std::vector<Array> arrays_;
  const Owned<WGPUBuffer> arguments_;
  const Owned<WGPUBuffer> nothing_;  ///< For null pointers.
  Owned<WGPUBindGroupLayout> group_{nullptr, api().wgpuBindGroupLayoutRelease};
  Owned<WGPUComputePipeline> pipeline_{nullptr, api().wgpuComputePipelineRelease};
};

class Device final : public portable::Device {
 public:
  explicit Device(const Adapter& adapter) : name_(adapter.name), context_(adapter.handle) {
    const WGPULimits& limits = context_.limits();
    const uint32_t blocks = limits.maxComputeWorkgroupsPerDimension;
    target_ = standardTarget();
    target_.hasDoubles = context_.hasDoubles();
    target_.isLlvmpipe = name_.starts_with("llvmpipe");
    target_.maxBlock = {limits.maxComputeWorkgroupSizeX, limits.maxComputeWorkgroupSizeY,
                        limits.maxComputeWorkgroupSizeZ};
    target_.maxGrid = {blocks, blocks, blocks};
    target_.maxBuffers = limits.maxStorageBuffersPerShaderStage - 1;  // One holds the arguments.
    adopt({.deviceName = name_,
           .vendor = machine::vendorIn(name_),
           .tool = "webgpu",
           .maxThreadsPerBlock = machine::measured(limits.maxComputeInvocationsPerWorkgroup),
           .sharedBytesPerBlock = machine::measured(limits.maxComputeWorkgroupStorageSize)});
  }

  std::string description() const override { return "WebGPU, through wgpu, on " + name_; }

  std::unique_ptr<device::Memory> allocate(uint64_t size) override {
    const uint64_t most = std::min<uint64_t>({context_.limits().maxStorageBufferBindingSize,
                                              context_.limits().maxBufferSize, INT32_MAX}) /
                          4 * 4;
    if (size > most)
      device::outOfMemory(fmt::format("an array of {} bytes, as WebGPU binds at most {} here", size, most));
    const std::scoped_lock lock(context_.mutex);
    // The numbers stay clear of those of null and of variables.
    return std::make_unique<Buffer>(context_, size, allocations_++ % (1U << 30) + 1);
  }

  std::unique_ptr<portable::Pipeline> build(portable::Shader shader) override {
    const std::scoped_lock lock(context_.mutex);
    return std::make_unique<Pipeline>(context_, shader);
  }

 private:
  const std::string name_;
  Context context_;
  uint32_t allocations_ = 0;
};

std::vector<device::Listing> list(const BackendOptions& /*options*/) {
  std::vector<device::Listing> listings;
  for (const Adapter& adapter : adapters()) listings.push_back({adapter.name, adapter.isGpu});
  return listings;
}

std::unique_ptr<device::Device> open(size_t index, const BackendOptions& /*options*/) {
  return std::make_unique<Device>(adapters().at(index));
}

}  // namespace

device::Driver driver() { return {"webgpu", {}, list, open}; }

}  // namespace rewarp::webgpu
