#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>

#include "cudart/device.h"
#include "cudart/output.h"
#include "cudart/state.h"
#include "cudart/stream.h"

namespace rewarp::cudart {
namespace {

constexpr size_t kLargestStack = size_t{512} << 10;

/// What a program may set. Only the heap's size changes how kernels run.
struct Configuration {
  /// By cudaLimit.
  std::array<size_t, cudaLimitPersistingL2CacheSize + 1> limits{
      1024, size_t{1} << 20, runtime::Heap::kDefaultCapacity, 2, 2048, 64, 0};
  std::shared_ptr<runtime::Heap> heap = std::make_shared<runtime::Heap>();
  unsigned flags = cudaDeviceScheduleAuto;
  cudaFuncCache cache = cudaFuncCachePreferNone;
};

Configuration configuration;

const OnReset kOnReset([] {
  const auto lock = lockState();
  configuration = {};
});

template <typename Body>
cudaError_t configure(const Body& body) {
  return guard([&] {
    const auto lock = lockState();
    body();
  });
}

size_t& limitOf(cudaLimit limit) {
  require(static_cast<size_t>(limit) < configuration.limits.size(), cudaErrorUnsupportedLimit);
  return configuration.limits[limit];
}

cudaError_t answer(int* result, int value) {
  return guardQuery([&] { deref(result) = value; });
}

}  // namespace

void requireDevice(int ordinal) { require(ordinal == 0, cudaErrorInvalidDevice); }

std::shared_ptr<runtime::Heap> deviceHeap() {
  const auto lock = lockState();
  return configuration.heap;
}

}  // namespace rewarp::cudart

using namespace rewarp::cudart;

cudaError_t cudaDriverGetVersion(int* version) { return answer(version, CUDART_VERSION); }

cudaError_t cudaRuntimeGetVersion(int* version) { return answer(version, CUDART_VERSION); }

cudaError_t cudaGetDeviceCount(int* count) { return answer(count, 1); }

cudaError_t cudaGetDevice(int* device) { return answer(device, 0); }

cudaError_t cudaSetDevice(int device) {
  return guardQuery([&] { requireDevice(device); });
}

cudaError_t cudaInitDevice(int device, unsigned deviceFlags, unsigned flags) {
  return guard([&] {
    requireDevice(device);
    require(flags <= cudaInitDeviceFlagsAreValid);
    return flags == 0 ? cudaSuccess : cudaSetDeviceFlags(deviceFlags);
  });
}

cudaError_t cudaSetValidDevices(int* devices, int count) {
  return guardQuery([&] {
    require(count == 0 || (count > 0 && devices != nullptr));
    std::for_each_n(devices, count, requireDevice);
  });
}

cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp* wanted) {
  return answer(wanted != nullptr ? device : nullptr, 0);
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return configure([&] { deref(flags) = configuration.flags | cudaDeviceMapHost; });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return configure([&] {
    require((flags & ~cudaDeviceMask) == 0 && std::popcount(flags & cudaDeviceScheduleMask) <= 1);
    configuration.flags = flags;
  });
}

cudaError_t cudaDeviceGetPCIBusId(char* text, int capacity, int device) {
  return guardQuery([&] {
    requireDevice(device);
    require(text != nullptr && capacity > 0);
    std::snprintf(text, capacity, "0000:00:00.0");
  });
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return configure([&] { deref(value) = limitOf(limit); });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return configure([&] {
    require(limit != cudaLimitStackSize || value <= kLargestStack);
    if (limit == cudaLimitMallocHeapSize && value != limitOf(limit)) {
      require(configuration.heap->buffers().empty());
      configuration.heap = std::make_shared<rewarp::runtime::Heap>(value);
    }
    limitOf(limit) = value;
  });
}

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* preference) {
  return configure([&] { deref(preference) = configuration.cache; });
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference) {
  return configure([&] {
    require(static_cast<unsigned>(preference) <= cudaFuncCachePreferEqual);
    configuration.cache = preference;
  });
}

// The banks of sm_80 have a fixed width, and it ignores a request for another.
cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig* bankSize) {
  return guard([&] { deref(bankSize) = cudaSharedMemBankSizeFourByte; });
}

cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig bankSize) {
  return guard([&] { require(static_cast<unsigned>(bankSize) <= cudaSharedMemBankSizeEightByte); });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return guard([&] {
    if (least != nullptr) *least = 0;
    if (greatest != nullptr) *greatest = kGreatestPriority;
  });
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  return guardQuery([&] {
    requireDevice(device);
    requireDevice(peer);
    deref(can) = 0;
  });
}

// A device is not its own peer, and there is no other.
cudaError_t cudaDeviceGetP2PAttribute(int*, cudaDeviceP2PAttr, int, int) {
  return guard([] { fail(cudaErrorInvalidDevice); });
}

cudaError_t cudaDeviceEnablePeerAccess(int, unsigned) {
  return guard([] { fail(cudaErrorInvalidDevice); });
}

cudaError_t cudaDeviceDisablePeerAccess(int peer) {
  return guard([&] { fail(peer == 0 ? cudaErrorPeerAccessNotEnabled : cudaErrorInvalidDevice); });
}

cudaError_t cudaDeviceSynchronize() {
  return guard([] {
    forbidCaptures();
    synchronizeDevice();
  });
}

cudaError_t cudaDeviceReset() {
  return guardQuery([] {
    drainDevice();
    flushOutput();
    resetState();
  });
}

cudaError_t cudaThreadSynchronize() { return cudaDeviceSynchronize(); }

cudaError_t cudaThreadExit() { return cudaDeviceReset(); }

cudaError_t cudaThreadGetLimit(size_t* value, cudaLimit limit) { return cudaDeviceGetLimit(value, limit); }

cudaError_t cudaThreadSetLimit(cudaLimit limit, size_t value) { return cudaDeviceSetLimit(limit, value); }

cudaError_t cudaThreadSetCacheConfig(cudaFuncCache preference) { return cudaDeviceSetCacheConfig(preference); }

// No line of the cache persists, and no profiler is attached.
cudaError_t cudaCtxResetPersistingL2Cache() {
  return guard([] {});
}

cudaError_t cudaProfilerStart() {
  return guard([] {});
}

cudaError_t cudaProfilerStop() {
  return guard([] {});
}
