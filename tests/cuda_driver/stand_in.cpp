// A libcuda.so.1 for tests, whose GPUs are the PTX model. It holds its caller to the rules of NVIDIA's manual, and
// fails on request. It shows that the calls are the intended ones, not that NVIDIA's driver takes them.
//
//   STAND_IN_GPUS   the compute capability of each GPU, such as "86,52"; "80" by default, and "none" for none
//   STAND_IN_FAILS  such as "cuLaunchKernel=701": that call returns that status

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <map>
#include <mutex>
#include <sstream>
#include <utility>

#include "backend/ptx/cuda_api.h"
#include "backend/ptx/gpu.h"
#include "support/diagnostic.h"
#include "support/environment.h"

using namespace rewarp;
using namespace rewarp::nvptx::cuda;

struct nvptx::cuda::OpaqueContext {
  int capability = 0;
  std::unique_ptr<nvptx::Gpu> model;
  std::map<Address, std::pair<std::unique_ptr<device::Memory>, size_t>, std::greater<>> allocations;
  Status fault = kSuccess;  ///< Once a kernel has one, every call returns it.
};

struct nvptx::cuda::OpaqueFunction {
  nvptx::Module* module = nullptr;
  std::string name;
  size_t parameters = 0;
  bool meetsOtherBlocks = false;
  unsigned sharedBytes = 48 << 10;
};

struct nvptx::cuda::OpaqueModule {
  std::string text;
  std::unique_ptr<nvptx::Module> loaded;
  std::map<std::string, OpaqueFunction> functions;
};

namespace {

constexpr int kMultiprocessorCount = 2;
constexpr unsigned kMostCooperatingBlocks = 32;
constexpr int kMostSharedBytes = 99 << 10;

std::mutex mutex;
bool isInitialized = false;
/// Never destroyed, as the caller frees memory while the process exits.
std::vector<OpaqueContext>& gpus = *new std::vector<OpaqueContext>;
thread_local std::vector<Context> current;

Status requestedFailure(const std::string& call) {
  const std::string request = environmentVariable("STAND_IN_FAILS").value_or("");
  return request.starts_with(call + '=') ? static_cast<Status>(std::stoi(request.substr(call.size() + 1))) : kSuccess;
}

template <typename Body>
Status inContext(const char* call, const Body& body) {
  const std::scoped_lock lock(mutex);
  if (current.empty()) return kInvalidContext;
  if (current.back()->fault != kSuccess) return current.back()->fault;
  const Status status = requestedFailure(call);
  return status != kSuccess ? status : body(*current.back());
}

template <typename Body>
Status onDevice(Device device, const Body& body) {
  if (!isInitialized) return kNotInitialized;
  if (device < 0 || device >= std::ssize(gpus)) return kInvalidValue;
  body(gpus[device]);
  return kSuccess;
}

template <typename Copy>
Status copyWithin(const char* call, Address address, size_t size, const Copy& copy) {
  return inContext(call, [&](OpaqueContext& gpu) {
    const auto found = gpu.allocations.lower_bound(address);
    if (found == gpu.allocations.end() || address - found->first + size > found->second.second) return kInvalidValue;
    copy(*found->second.first, address - found->first);
    return kSuccess;
  });
}

/// A fault shows only in a later call, as launches are asynchronous.
Status launch(const char* call, Function function, nvptx::Dispatch dispatch, void** arguments) {
  return inContext(call, [&](OpaqueContext& gpu) {
    if (dispatch.sharedBytes > function->sharedBytes) return kInvalidValue;
    if (dispatch.isCooperative && dispatch.grid.count() > kMostCooperatingBlocks) return kCooperativeLaunchTooLarge;
    if (function->meetsOtherBlocks && !dispatch.isCooperative) return gpu.fault = kWatchdog;
    dispatch.entry = function->name;
    dispatch.arguments = {arguments, function->parameters};
    try {
      function->module->launch(dispatch);
    } catch (const Error&) {
      gpu.fault = kIllegalAddress;
    }
    return kSuccess;
  });
}

}  // namespace

Status cuInit(unsigned /*flags*/) {
  const std::scoped_lock lock(mutex);
  const bool isFirst = !std::exchange(isInitialized, true);
  std::istringstream list(environmentVariable("STAND_IN_GPUS").value_or("80"));
  for (int capability = 0; isFirst && list >> capability; list.ignore()) {
    gpus.push_back({capability, nvptx::createModel(nvptx::architectures().back())});
  }
  return gpus.empty() ? kNoDevice : kSuccess;
}

Status cuGetErrorName(Status status, const char** name) {
  *name = status == kNoDevice         ? "CUDA_ERROR_NO_DEVICE"
          : status == kInvalidPtx     ? "CUDA_ERROR_INVALID_PTX"
          : status == kIllegalAddress ? "CUDA_ERROR_ILLEGAL_ADDRESS"
                                      : nullptr;
  return *name != nullptr ? kSuccess : kInvalidValue;
}

Status cuDeviceGetCount(int* count) {
  return onDevice(0, [&](OpaqueContext&) { *count = static_cast<int>(gpus.size()); });
}

Status cuDeviceGet(Device* device, int ordinal) {
  return onDevice(ordinal, [&](OpaqueContext&) { *device = ordinal; });
}

Status cuDeviceGetName(char* name, int size, Device device) {
  return onDevice(device, [&](OpaqueContext& gpu) { std::snprintf(name, size, "Stand-in %d", gpu.capability); });
}

Status cuDeviceGetAttribute(int* value, DeviceAttribute attribute, Device device) {
  return onDevice(device, [&](OpaqueContext& gpu) {
    const std::map<DeviceAttribute, int> values{{kMajorCapability, gpu.capability / 10},
                                                {kMinorCapability, gpu.capability % 10},
                                                {kMultiprocessors, kMultiprocessorCount},
                                                {kSharedBytes, 48 << 10},
                                                {kSharedBytesOnRequest, kMostSharedBytes},
                                                {kThreadsPerBlock, 1024},
                                                {kWarpSize, 32},
                                                {kRegistersPerBlock, 64 << 10},
                                                {kL2Bytes, 6 << 20},
                                                {kThreadsPerMultiprocessor, 2048}};
    *value = values.at(attribute);
  });
}

Status cuDevicePrimaryCtxRetain(Context* context, Device device) {
  return onDevice(device, [&](OpaqueContext& gpu) { *context = &gpu; });
}

Status cuCtxPushCurrent_v2(Context context) {
  // A caller that pushes twice has forgotten to pop.
  if (!current.empty()) return kInvalidContext;
  current.push_back(context);
  return kSuccess;
}

Status cuCtxPopCurrent_v2(Context* context) {
  if (current.empty()) return kInvalidContext;
  *context = current.back();
  current.pop_back();
  return kSuccess;
}

Status cuMemAlloc_v2(Address* address, size_t size) {
  return inContext("cuMemAlloc", [&](OpaqueContext& gpu) {
    if (size == 0) return kInvalidValue;
    std::unique_ptr<device::Memory> memory = gpu.model->allocate(size);
    *address = memory->address();
    gpu.allocations[*address] = {std::move(memory), size};
    return kSuccess;
  });
}

Status cuMemFree_v2(Address address) {
  return inContext("cuMemFree",
                   [&](OpaqueContext& gpu) { return gpu.allocations.erase(address) != 0 ? kSuccess : kInvalidValue; });
}

Status cuMemcpyHtoD_v2(Address to, const void* from, size_t size) {
  return copyWithin("cuMemcpyHtoD", to, size, [&](device::Memory& memory, uint64_t offset) {
    memory.write(offset, {static_cast<const std::byte*>(from), size});
  });
}

Status cuMemcpyDtoH_v2(void* to, Address from, size_t size) {
  return copyWithin("cuMemcpyDtoH", from, size, [&](device::Memory& memory, uint64_t offset) {
    memory.read(offset, {static_cast<std::byte*>(to), size});
  });
}

Status cuModuleLoadDataEx(Module* module, const void* image, unsigned count, LoadOption* options, void** values) {
  const auto valueOf = [&](LoadOption option) { return values[std::find(options, options + count, option) - options]; };
  const Status status = inContext("cuModuleLoadDataEx", [&](OpaqueContext& gpu) {
    const std::string text = static_cast<const char*>(image);
    constexpr std::string_view kTarget = ".target sm_";
    if (std::stoi(text.substr(text.find(kTarget) + kTarget.size(), 4)) > gpu.capability) return kInvalidPtx;
    *module = new OpaqueModule{text, gpu.model->load(text)};
    return kSuccess;
  });
  if (status == kInvalidPtx) {
    std::strncpy(static_cast<char*>(valueOf(kErrorLog)), "ptxas refuses it",
                 reinterpret_cast<size_t>(valueOf(kErrorLogSize)));
  }
  return status;
}

Status cuModuleUnload(Module module) {
  delete module;
  return kSuccess;
}

Status cuModuleGetFunction(Function* function, Module module, const char* name) {
  return inContext("cuModuleGetFunction", [&](OpaqueContext&) {
    const std::string& text = module->text;
    const size_t start = text.find(fmt::format(".entry {}(", name));
    if (start == std::string::npos) return kNotFound;
    const std::string_view list = std::string_view(text).substr(start, text.find(')', start) - start);
    const size_t parameters = list.ends_with('(') ? 0 : 1 + std::ranges::count(list, ',');
    *function = &(module->functions[name] = {module->loaded.get(), name, parameters,
                                             text.find("_arrivals") != std::string::npos});
    return kSuccess;
  });
}

Status cuFuncSetAttribute(Function function, FunctionAttribute attribute, int value) {
  return inContext("cuFuncSetAttribute", [&](OpaqueContext&) {
    if (attribute != kMostDynamicSharedBytes || value > kMostSharedBytes) return kInvalidValue;
    function->sharedBytes = value;
    return kSuccess;
  });
}

Status cuLaunchKernel(Function function, unsigned gridX, unsigned gridY, unsigned gridZ, unsigned blockX,
                      unsigned blockY, unsigned blockZ, unsigned sharedBytes, Stream /*stream*/, void** arguments,
                      void** /*extra*/) {
  return launch("cuLaunchKernel", function, {"", {gridX, gridY, gridZ}, {blockX, blockY, blockZ}, sharedBytes},
                arguments);
}

Status cuLaunchCooperativeKernel(Function function, unsigned gridX, unsigned gridY, unsigned gridZ, unsigned blockX,
                                 unsigned blockY, unsigned blockZ, unsigned sharedBytes, Stream /*stream*/,
                                 void** arguments) {
  return launch("cuLaunchCooperativeKernel", function,
                {"", {gridX, gridY, gridZ}, {blockX, blockY, blockZ}, sharedBytes, {}, true}, arguments);
}

Status cuStreamSynchronize(Stream /*stream*/) {
  return inContext("cuStreamSynchronize", [](OpaqueContext&) { return kSuccess; });
}
