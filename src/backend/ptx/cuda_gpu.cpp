#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "backend/device/failures.h"
#include "backend/device/library.h"
#include "backend/ptx/cuda_api.h"
#include "backend/ptx/gpu.h"
#include "machine/derive.h"

namespace rewarp::nvptx {
namespace {

constexpr const char* kRemedy =
    "install NVIDIA's driver, or interpret the PTX with --ptx-device model (REWARP_PTX_DEVICE=model), or use the cpu "
    "back end";

struct Api {
  static const Api& get() {
    static const Api api;
    return api;
  }

  std::string nameOf(cuda::Status status) const {
    const char* name = nullptr;
    return cuGetErrorName(status, &name) == cuda::kSuccess ? name : fmt::format("error {}", static_cast<int>(status));
  }

  void check(cuda::Status status, std::string_view call) const {
    using namespace cuda;
    if (status == kSuccess) return;
    if (status == kOutOfMemory) device::outOfMemory(call);
    if (status == kOutOfResources || status == kCooperativeLaunchTooLarge) {
      const char* reason = status == kOutOfResources
                               ? "a block needs more registers than the GPU has"
                               : "a grid barrier waits for more blocks than the GPU holds at once";
      throw Error(Failure::Unsupported, Diagnostic{.code = "exceeds_limit",
                                                   .message = fmt::format("{} ({})", reason, nameOf(status)),
                                                   .suggestedFix = "launch fewer threads, or use the cpu back end"});
    }
    constexpr Status kFatal[] = {kDeinitialized,    kUncorrectableMemory, kIllegalAddress, kWatchdog,
                                 kContextDestroyed, kAssertion,           kUnknown};
    if (std::ranges::count(kFatal, status) != 0 || (status >= kStackError && status <= kLaunchFailed)) {
      device::deviceLost(call, nameOf(status));
    }
    device::driverFailed(call, nameOf(status));
  }

  const device::Library library{"libcuda.so.1", kRemedy};
  REWARP_IMPORT(cuInit);
  REWARP_IMPORT(cuGetErrorName);
  REWARP_IMPORT(cuDeviceGetCount);
  REWARP_IMPORT(cuDeviceGet);
  REWARP_IMPORT(cuDeviceGetName);
  REWARP_IMPORT(cuDeviceGetAttribute);
  REWARP_IMPORT(cuDevicePrimaryCtxRetain);
  REWARP_IMPORT(cuCtxPushCurrent_v2);
  REWARP_IMPORT(cuCtxPopCurrent_v2);
  REWARP_IMPORT(cuMemAlloc_v2);
  REWARP_IMPORT(cuMemFree_v2);
  REWARP_IMPORT(cuMemcpyHtoD_v2);
  REWARP_IMPORT(cuMemcpyDtoH_v2);
  REWARP_IMPORT(cuModuleLoadDataEx);
  REWARP_IMPORT(cuModuleUnload);
  REWARP_IMPORT(cuModuleGetFunction);
  REWARP_IMPORT(cuFuncSetAttribute);
  REWARP_IMPORT(cuLaunchKernel);
  REWARP_IMPORT(cuLaunchCooperativeKernel);
  REWARP_IMPORT(cuStreamSynchronize);
};

/// Makes a context the thread's for a scope, and then gives the host program its own back.
class Current {
 public:
  explicit Current(cuda::Context context) : api(Api::get()), status_(api.cuCtxPushCurrent_v2(context)) {}
  Current(const Current&) = delete;
  Current& operator=(const Current&) = delete;
  ~Current() {
    if (cuda::Context popped = nullptr; status_ == cuda::kSuccess) api.cuCtxPopCurrent_v2(&popped);
  }

  /// Throws unless the context is current.
  const Api* operator->() const {
    api.check(status_, "cuCtxPushCurrent");
    return &api;
  }

  /// For a destructor, which has nobody to tell of a failure.
  const Api& api;

 private:
  const cuda::Status status_;
};

class CudaMemory final : public device::Memory {
 public:
  CudaMemory(cuda::Context context, uint64_t size) : context_(context) {
    const Current cu(context);
    cu->check(cu->cuMemAlloc_v2(&address_, size), fmt::format("{} bytes", size));
  }
  ~CudaMemory() override { Current(context_).api.cuMemFree_v2(address_); }

  uint64_t address() const override { return address_; }

  void write(uint64_t offset, std::span<const std::byte> bytes) override {
    const Current cu(context_);
    cu->check(cu->cuMemcpyHtoD_v2(address_ + offset, bytes.data(), bytes.size()), "cuMemcpyHtoD");
  }

  void read(uint64_t offset, std::span<std::byte> bytes) override {
    const Current cu(context_);
    cu->check(cu->cuMemcpyDtoH_v2(bytes.data(), address_ + offset, bytes.size()), "cuMemcpyDtoH");
  }

 private:
  cuda::Context context_;
  cuda::Address address_ = 0;
};

/// Every launch is in the default stream, so that two never use the counter of a grid barrier at once.
class CudaModule final : public Module {
 public:
  CudaModule(cuda::Context context, const std::string& ptx) : context_(context) {
    char log[2048] = {};
    cuda::LoadOption options[] = {cuda::kErrorLog, cuda::kErrorLogSize};
    void* values[] = {log, reinterpret_cast<void*>(sizeof log - 1)};
    const Current cu(context);
    const cuda::Status status = cu->cuModuleLoadDataEx(&module_, ptx.c_str(), std::size(options), options, values);
    if (status != cuda::kSuccess && log[0] != '\0')
      device::driverFailed("cuModuleLoadDataEx", cu->nameOf(status) + ": " + log);
    cu->check(status, "cuModuleLoadDataEx");
  }
  ~CudaModule() override { Current(context_).api.cuModuleUnload(module_); }

  void launch(const Dispatch& dispatch) override {
    const Current cu(context_);
    cuda::Function function = functionFor(cu, dispatch);
    const auto [grid, block] = std::pair(dispatch.grid, dispatch.block);
    void** arguments = const_cast<void**>(dispatch.arguments.data());
    if (dispatch.isCooperative) {
      cu->check(cu->cuLaunchCooperativeKernel(function, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                                              dispatch.sharedBytes, nullptr, arguments),
                "cuLaunchCooperativeKernel");
    } else {
      cu->check(cu->cuLaunchKernel(function, grid.x, grid.y, grid.z, block.x, block.y, block.z, dispatch.sharedBytes,
                                   nullptr, arguments, nullptr),
                "cuLaunchKernel");
    }
    cu->check(cu->cuStreamSynchronize(nullptr), "a launch");
  }

 private:
  struct Entry {
    cuda::Function function = nullptr;
    uint32_t sharedBytes = 0;
  };

  /// A block gets more than 48 KiB only on request. The request never shrinks, as another thread may be launching.
  cuda::Function functionFor(const Current& cu, const Dispatch& dispatch) {
    const std::scoped_lock lock(mutex_);
    Entry& entry = entries_[dispatch.entry];
    if (entry.function == nullptr) {
      cu->check(cu->cuModuleGetFunction(&entry.function, module_, dispatch.entry.c_str()), "cuModuleGetFunction");
    }
    if (dispatch.sharedBytes > entry.sharedBytes) {
      cu->check(cu->cuFuncSetAttribute(entry.function, cuda::kMostDynamicSharedBytes, dispatch.sharedBytes),
                "cuFuncSetAttribute");
      entry.sharedBytes = dispatch.sharedBytes;
    }
    return entry.function;
  }

  cuda::Context context_;
  cuda::Module module_ = nullptr;
  std::mutex mutex_;
  std::map<std::string, Entry> entries_;
};

cuda::Device deviceAt(const Api& api, size_t index) {
  cuda::Device device = 0;
  api.check(api.cuDeviceGet(&device, index), "cuDeviceGet");
  return device;
}

std::string nameOf(const Api& api, cuda::Device device) {
  char name[256] = {};
  api.check(api.cuDeviceGetName(name, sizeof name - 1, device), "cuDeviceGetName");
  return name;
}

/// It uses the primary context, as NVIDIA's own runtime does, so both can be in one process.
class CudaGpu final : public Gpu {
 public:
  explicit CudaGpu(size_t index) {
    const Api& api = Api::get();
    const cuda::Device device = deviceAt(api, index);
    const auto attribute = [&](cuda::DeviceAttribute which) {
      int value = 0;
      api.check(api.cuDeviceGetAttribute(&value, which, device), "cuDeviceGetAttribute");
      return static_cast<uint32_t>(value);
    };
    properties_ = {.name = nameOf(api, device),
                   .capability = 10 * attribute(cuda::kMajorCapability) + attribute(cuda::kMinorCapability),
                   .sharedBytes = std::max(attribute(cuda::kSharedBytes), attribute(cuda::kSharedBytesOnRequest))};
    const auto measured = [&](cuda::DeviceAttribute which) { return machine::measured(attribute(which)); };
    properties_.shape = {.deviceName = properties_.name,
                         .vendor = "nvidia",
                         .architecture = fmt::format("sm_{}", properties_.capability),
                         .tool = "cuda driver",
                         .sms = measured(cuda::kMultiprocessors),
                         .warpSize = measured(cuda::kWarpSize),
                         .maxThreadsPerSm = measured(cuda::kThreadsPerMultiprocessor),
                         .maxThreadsPerBlock = measured(cuda::kThreadsPerBlock),
                         .sharedBytesPerBlock = measured(cuda::kSharedBytes),
                         .optInSharedBytesPerBlock = measured(cuda::kSharedBytesOnRequest),
                         .registersPerBlock = measured(cuda::kRegistersPerBlock),
                         .schedulersPerSm = machine::assumed(machine::kUsualSchedulers),
                         .l2Bytes = measured(cuda::kL2Bytes)};
    api.check(api.cuDevicePrimaryCtxRetain(&context_, device), "cuDevicePrimaryCtxRetain");
  }

  const Properties& properties() const override { return properties_; }
  std::unique_ptr<device::Memory> allocate(uint64_t size) override {
    return std::make_unique<CudaMemory>(context_, size);
  }
  std::unique_ptr<Module> load(const std::string& ptx) override { return std::make_unique<CudaModule>(context_, ptx); }

 private:
  Properties properties_;
  cuda::Context context_ = nullptr;
};

}  // namespace

std::vector<device::Listing> listGpus() {
  const Api& api = Api::get();
  int count = 0;
  cuda::Status status = api.cuInit(0);
  if (status == cuda::kSuccess) status = api.cuDeviceGetCount(&count);
  if (status != cuda::kSuccess || count == 0) {
    device::unavailable(fmt::format("NVIDIA's driver finds no GPU ({})", api.nameOf(status)), kRemedy);
  }
  std::vector<device::Listing> gpus(count);
  for (int i = 0; i < count; ++i) gpus[i] = {nameOf(api, deviceAt(api, i)), true};
  return gpus;
}

std::unique_ptr<Gpu> openGpu(size_t index) { return std::make_unique<CudaGpu>(index); }

}  // namespace rewarp::nvptx
