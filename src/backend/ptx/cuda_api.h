#pragma once

#include <cstddef>
#include <cstdint>

/// The part of NVIDIA's driver API that the back end uses, as its reference manual gives it.
namespace rewarp::nvptx::cuda {

enum Status : int {
  kSuccess = 0,
  kInvalidValue = 1,
  kOutOfMemory = 2,
  kNotInitialized = 3,
  kDeinitialized = 4,
  kNoDevice = 100,
  kInvalidContext = 201,
  kUncorrectableMemory = 214,
  kInvalidPtx = 218,
  kNotFound = 500,
  kIllegalAddress = 700,
  kOutOfResources = 701,
  kWatchdog = 702,
  kContextDestroyed = 709,
  kAssertion = 710,
  /// From here to kLaunchFailed, each is a fault of a running kernel.
  kStackError = 714,
  kLaunchFailed = 719,
  kCooperativeLaunchTooLarge = 720,
  kUnknown = 999,
};

enum DeviceAttribute : int {
  kThreadsPerBlock = 1,
  kSharedBytes = 8,
  kWarpSize = 10,
  kRegistersPerBlock = 12,
  kMultiprocessors = 16,
  kL2Bytes = 38,
  kThreadsPerMultiprocessor = 39,
  kMajorCapability = 75,
  kMinorCapability = 76,
  kSharedBytesOnRequest = 97,
};

enum FunctionAttribute : int { kMostDynamicSharedBytes = 8 };
enum LoadOption : int { kErrorLog = 5, kErrorLogSize = 6 };

using Device = int;
using Address = uint64_t;
using Context = struct OpaqueContext*;
using Module = struct OpaqueModule*;
using Function = struct OpaqueFunction*;
using Stream = struct OpaqueStream*;

}  // namespace rewarp::nvptx::cuda

#pragma GCC visibility push(default)
extern "C" {

namespace cu = rewarp::nvptx::cuda;

cu::Status cuInit(unsigned flags);
cu::Status cuGetErrorName(cu::Status status, const char** name);
cu::Status cuDeviceGetCount(int* count);
cu::Status cuDeviceGet(cu::Device* device, int ordinal);
cu::Status cuDeviceGetName(char* name, int size, cu::Device device);
cu::Status cuDeviceGetAttribute(int* value, cu::DeviceAttribute attribute, cu::Device device);
cu::Status cuDevicePrimaryCtxRetain(cu::Context* context, cu::Device device);
cu::Status cuCtxPushCurrent_v2(cu::Context context);
cu::Status cuCtxPopCurrent_v2(cu::Context* context);
cu::Status cuMemAlloc_v2(cu::Address* address, size_t size);
cu::Status cuMemFree_v2(cu::Address address);
cu::Status cuMemcpyHtoD_v2(cu::Address to, const void* from, size_t size);
cu::Status cuMemcpyDtoH_v2(void* to, cu::Address from, size_t size);
cu::Status cuModuleLoadDataEx(cu::Module* module, const void* image, unsigned count, cu::LoadOption* options,
                              void** values);
cu::Status cuModuleUnload(cu::Module module);
cu::Status cuModuleGetFunction(cu::Function* function, cu::Module module, const char* name);
cu::Status cuFuncSetAttribute(cu::Function function, cu::FunctionAttribute attribute, int value);
cu::Status cuLaunchKernel(cu::Function function, unsigned gridX, unsigned gridY, unsigned gridZ, unsigned blockX,
                          unsigned blockY, unsigned blockZ, unsigned sharedBytes, cu::Stream stream, void** arguments,
                          void** extra);
cu::Status cuLaunchCooperativeKernel(cu::Function function, unsigned gridX, unsigned gridY, unsigned gridZ,
                                     unsigned blockX, unsigned blockY, unsigned blockZ, unsigned sharedBytes,
                                     cu::Stream stream, void** arguments);
cu::Status cuStreamSynchronize(cu::Stream stream);
}
#pragma GCC visibility pop
