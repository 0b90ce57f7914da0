#include "backend/webgpu/context.h"

#include <algorithm>
#include <utility>

#include "backend/device/failures.h"
#include "support/package.h"

namespace rewarp::webgpu {
namespace {

/// Transfers go in pieces, so that staging takes little memory.
constexpr uint64_t kPiece = 16 << 20;

std::string textOf(WGPUStringView view) {
  if (view.data == nullptr) return {};
  return view.length == WGPU_STRLEN ? std::string(view.data) : std::string(view.data, view.length);
}

std::vector<Adapter> findAdapters() {
  WGPUInstanceExtras extras{.chain = {.sType = static_cast<WGPUSType>(WGPUSType_InstanceExtras)},
                            .backends = WGPUInstanceBackend_Primary};
  const WGPUInstanceDescriptor descriptor{.nextInChain = &extras.chain};
  WGPUInstance instance = api().wgpuCreateInstance(&descriptor);
  std::vector<WGPUAdapter> handles(instance != nullptr ? api().wgpuInstanceEnumerateAdapters(instance, nullptr, nullptr)
                                                       : 0);
  if (handles.empty()) {
    device::unavailable("wgpu finds no device",
                        "install a Vulkan driver: your GPU's, or for the processor Debian's mesa-vulkan-drivers");
  }
  api().wgpuInstanceEnumerateAdapters(instance, nullptr, handles.data());
  std::vector<Adapter> found;
  for (WGPUAdapter handle : handles) {
    WGPUAdapterInfo info{.adapterType = WGPUAdapterType_Unknown};
    api().wgpuAdapterGetInfo(handle, &info);
    found.push_back({handle, textOf(info.device), info.adapterType != WGPUAdapterType_CPU});
    api().wgpuAdapterInfoFreeMembers(info);
  }
  return found;
}

}  // namespace

device::Library loadLibrary() {
  constexpr const char* kRemedy = "install the version of the Python package wgpu that rewarp requires, beside rewarp";
  const auto folder = installation::findPackageFolder("wgpu", "wgpu/resources");
  if (!folder) device::unavailable("wgpu is not installed", kRemedy);
  return {*folder / "libwgpu_native-release.so", kRemedy};
}

const Api& api() {
  static const Api& loaded = *new Api;
  return loaded;
}

const std::vector<Adapter>& adapters() {
  static const std::vector<Adapter>& found = *new std::vector(findAdapters());
  return found;
}

Context::Context(WGPUAdapter adapter) {
  api().wgpuAdapterGetLimits(adapter, &limits_);
  const std::vector wide{static_cast<WGPUFeatureName>(WGPUNativeFeature_ShaderF64),
                         static_cast<WGPUFeatureName>(WGPUNativeFeature_ShaderInt64)};
  hasDoubles_ = std::ranges::all_of(
      wide, [&](WGPUFeatureName feature) { return api().wgpuAdapterHasFeature(adapter, feature) != 0; });

  const auto onLoss = [](const WGPUDevice*, WGPUDeviceLostReason, WGPUStringView message, void* self, void*) {
    static_cast<Context*>(self)->loss_ = textOf(message);
  };
  const auto onError = [](const WGPUDevice*, WGPUErrorType type, WGPUStringView message, void* self, void*) {
    if (auto& error = static_cast<Context*>(self)->error_; !error) error = {type, textOf(message)};
  };
  const auto onDevice = [](WGPURequestDeviceStatus status, WGPUDevice device, WGPUStringView message, void* self,
                           void*) {
    static_cast<Context*>(self)->device_ = device;
    if (status != WGPURequestDeviceStatus_Success)
      static_cast<Context*>(self)->error_ = {WGPUErrorType_Unknown, textOf(message)};
  };
  const WGPUDeviceDescriptor descriptor{
      .requiredFeatureCount = hasDoubles_ ? wide.size() : 0,
      .requiredFeatures = wide.data(),
      .requiredLimits = &limits_,
      .deviceLostCallbackInfo = {.mode = WGPUCallbackMode_AllowSpontaneous, .callback = onLoss, .userdata1 = this},
      .uncapturedErrorCallbackInfo = {.callback = onError, .userdata1 = this}};
  // wgpu answers before it returns.
  api().wgpuAdapterRequestDevice(adapter, &descriptor,
                                 {.mode = WGPUCallbackMode_AllowSpontaneous, .callback = onDevice, .userdata1 = this});
  check("requestDevice");
  queue_ = api().wgpuDeviceGetQueue(device_);
}

void Context::check(std::string_view call) {
  if (loss_) device::deviceLost(call, *loss_);
  const auto error = std::exchange(error_, std::nullopt);
  if (!error) return;
  if (error->first == WGPUErrorType_OutOfMemory) device::outOfMemory(call);
  device::driverFailed(call, error->second);
}

Owned<WGPUBuffer> Context::createBuffer(uint64_t size, WGPUBufferUsage usage) {
  const WGPUBufferDescriptor descriptor{.usage = usage, .size = size};
  Owned<WGPUBuffer> buffer(api().wgpuDeviceCreateBuffer(device_, &descriptor), api().wgpuBufferRelease);
  check("createBuffer");
  return buffer;
}

void Context::submit(std::string_view call, const std::function<void(WGPUCommandEncoder)>& record) {
  const Owned<WGPUCommandEncoder> encoder(api().wgpuDeviceCreateCommandEncoder(device_, nullptr),
                                          api().wgpuCommandEncoderRelease);
  record(encoder.get());
  const Owned<WGPUCommandBuffer> commands(api().wgpuCommandEncoderFinish(encoder.get(), nullptr),
                                          api().wgpuCommandBufferRelease);
  // wgpu ends the process if it is given commands that have failed.
  check(call);
  WGPUCommandBuffer handle = commands.get();
  api().wgpuQueueSubmit(queue_, 1, &handle);
  api().wgpuDevicePoll(device_, 1, nullptr);
  check(call);
}

void Context::write(WGPUBuffer buffer, uint64_t offset, std::span<const std::byte> bytes) {
  for (uint64_t done = 0; done < bytes.size(); done += kPiece) {
    api().wgpuQueueWriteBuffer(queue_, buffer, offset + done, bytes.data() + done,
                               std::min(kPiece, bytes.size() - done));
    submit("writeBuffer", [](WGPUCommandEncoder) {});
  }
}

void Context::read(WGPUBuffer buffer, uint64_t offset, std::span<std::byte> bytes) {
  const Owned<WGPUBuffer> staging =
      createBuffer(std::min(kPiece, bytes.size()), WGPUBufferUsage_MapRead | WGPUBufferUsage_CopyDst);
  for (uint64_t done = 0; done < bytes.size(); done += kPiece) {
    const uint64_t size = std::min(kPiece, bytes.size() - done);
    submit("copyBufferToBuffer", [&](WGPUCommandEncoder encoder) {
      api().wgpuCommandEncoderCopyBufferToBuffer(encoder, buffer, offset + done, staging.get(), 0, size);
    });
    bool isMapped = false;
    const auto onMap = [](WGPUMapAsyncStatus status, WGPUStringView, void* flag, void*) {
      *static_cast<bool*>(flag) = status == WGPUMapAsyncStatus_Success;
    };
    api().wgpuBufferMapAsync(staging.get(), WGPUMapMode_Read, 0, size,
                             {.mode = WGPUCallbackMode_AllowSpontaneous, .callback = onMap, .userdata1 = &isMapped});
    api().wgpuDevicePoll(device_, 1, nullptr);
    check("mapAsync");
    if (!isMapped) device::driverFailed("mapAsync", "the buffer was not mapped");
    std::copy_n(static_cast<const std::byte*>(api().wgpuBufferGetConstMappedRange(staging.get(), 0, size)), size,
                bytes.data() + done);
    api().wgpuBufferUnmap(staging.get());
  }
}

}  // namespace rewarp::webgpu
