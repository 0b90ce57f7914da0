// The calls of acl/acl.h. A launch runs at once, but the host may use its results only after waiting for its stream.
#include "backend/ascendc/model/chip/host.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "acl/acl.h"
#include "backend/ascendc/model/chip/core.h"
#include "backend/ascendc/model/chip/memory.h"
#include "backend/ascendc/model/chip/trap.h"

namespace ascend_model {
namespace {

struct Runtime {
  bool isInitialised = false;
  bool hasDevice = false;
  uintptr_t streamsMade = 0;
  std::vector<void*> streams;
};

Runtime& call(const char* name) {
  static Runtime runtime;
  if (name != nullptr) context().site = {name};
  if (runningCore() != nullptr) fail("acl_misuse", "only the host can call this");
  return runtime;
}

Runtime& callAfterInit(const char* name) {
  Runtime& runtime = call(name);
  if (!runtime.isInitialised) fail("acl_misuse", "aclInit must come first");
  return runtime;
}

Runtime& callOnDevice(const char* name) {
  Runtime& runtime = callAfterInit(name);
  if (!runtime.hasDevice) fail("acl_misuse", "aclrtSetDevice must come first");
  return runtime;
}

void requireCapacity(size_t capacity, size_t bytes) {
  if (bytes > capacity) fail("acl_misuse", "it writes %zu bytes, and the capacity is %zu", bytes, capacity);
}

/// Which bytes at this end of a copy are unknown, or null on the host.
uint8_t* endOfCopy(const void* pointer, size_t bytes, bool isOnDevice, Access access) {
  const auto address = reinterpret_cast<uintptr_t>(pointer);
  if (pointer == nullptr || deviceAddresses.contains(address) != isOnDevice) {
    fail("acl_misuse", "the %s is not in the %s's memory", access == Access::Read ? "source" : "destination",
         isOnDevice ? "device" : "host");
  }
  if (!isOnDevice) return nullptr;
  Allocation& allocation = allocationOf(address, static_cast<int64_t>(bytes));
  useFromHost(allocation, access);
  return allocation.unknownAt(address);
}

}  // namespace

void requireStream(void* stream) {
  const std::vector<void*>& streams = callOnDevice(nullptr).streams;
  if (stream != nullptr && std::ranges::find(streams, stream) == streams.end()) {
    fail("acl_misuse", "the stream does not exist");
  }
}

}  // namespace ascend_model

using namespace ascend_model;

aclError aclInit(const char* /*configuration*/) {
  Runtime& runtime = call("aclInit");
  if (runtime.isInitialised) fail("acl_misuse", "it has been called already");
  runtime.isInitialised = true;
  return ACL_SUCCESS;
}

aclError aclFinalize() {
  Runtime& runtime = callAfterInit("aclFinalize");
  if (runtime.hasDevice) fail("acl_misuse", "aclrtResetDevice must come first");
  runtime.isInitialised = false;
  return ACL_SUCCESS;
}

const char* aclGetRecentErrMsg() { return nullptr; }

const char* aclrtGetSocName() { return is950() ? "rewarp's model of dav-3510" : "rewarp's model of dav-2201"; }

aclError aclrtGetDeviceCount(uint32_t* count) {
  callAfterInit("aclrtGetDeviceCount");
  *count = 1;
  return ACL_SUCCESS;
}

aclError aclrtSetDevice(int32_t device) {
  Runtime& runtime = callAfterInit("aclrtSetDevice");
  if (device != 0) return ACL_ERROR_RT_INVALID_DEVICEID;
  runtime.hasDevice = true;
  return ACL_SUCCESS;
}

aclError aclrtResetDevice(int32_t device) {
  Runtime& runtime = callOnDevice("aclrtResetDevice");
  if (device != 0) return ACL_ERROR_RT_INVALID_DEVICEID;
  if (!runtime.streams.empty()) fail("acl_misuse", "aclrtDestroyStream must come first");
  runtime.hasDevice = false;
  return ACL_SUCCESS;
}

aclError aclrtSynchronizeDevice() {
  for (void* stream : callOnDevice("aclrtSynchronizeDevice").streams) finishStream(stream);
  finishStream(nullptr);
  return ACL_SUCCESS;
}

aclError aclrtCreateStream(aclrtStream* stream) {
  Runtime& runtime = callOnDevice("aclrtCreateStream");
  *stream = runtime.streams.emplace_back(reinterpret_cast<void*>(++runtime.streamsMade));
  return ACL_SUCCESS;
}

aclError aclrtSynchronizeStream(aclrtStream stream) {
  call("aclrtSynchronizeStream");
  requireStream(stream);
  finishStream(stream);
  return ACL_SUCCESS;
}

aclError aclrtDestroyStream(aclrtStream stream) {
  Runtime& runtime = callOnDevice("aclrtDestroyStream");
  if (std::erase(runtime.streams, stream) == 0) fail("acl_misuse", "the stream does not exist");
  finishStream(stream);
  return ACL_SUCCESS;
}

aclError aclrtMalloc(void** pointer, size_t bytes, aclrtMemMallocPolicy /*policy*/) {
  callOnDevice("aclrtMalloc");
  if (bytes == 0) fail("acl_misuse", "the size may not be 0");
  *pointer = allocate(bytes);
  return *pointer != nullptr ? ACL_SUCCESS : ACL_ERROR_RT_MEMORY_ALLOCATION;
}

aclError aclrtFree(void* pointer) {
  callOnDevice("aclrtFree");
  Allocation& allocation = allocationOf(reinterpret_cast<uintptr_t>(pointer), 0);
  if (allocation.start != reinterpret_cast<uintptr_t>(pointer)) fail("acl_misuse", "no allocation starts here");
  useFromHost(allocation, Access::Write);
  release(allocation);
  return ACL_SUCCESS;
}

aclError aclrtMallocHost(void** pointer, size_t bytes) {
  callOnDevice("aclrtMallocHost");
  if (bytes == 0) fail("acl_misuse", "the size may not be 0");
  *pointer = std::malloc(bytes);
  if (*pointer == nullptr) return ACL_ERROR_RT_MEMORY_ALLOCATION;
  std::memset(*pointer, kPoison, bytes);
  return ACL_SUCCESS;
}

aclError aclrtFreeHost(void* pointer) {
  callOnDevice("aclrtFreeHost");
  endOfCopy(pointer, 0, false, Access::Write);
  std::free(pointer);
  return ACL_SUCCESS;
}

aclError aclrtMemcpy(void* destination, size_t capacity, const void* source, size_t bytes, aclrtMemcpyKind kind) {
  callOnDevice("aclrtMemcpy");
  requireCapacity(capacity, bytes);
  if (bytes == 0) return ACL_SUCCESS;
  const bool isWithin = kind == ACL_MEMCPY_DEVICE_TO_DEVICE;
  uint8_t* to = endOfCopy(destination, bytes, isWithin || kind == ACL_MEMCPY_HOST_TO_DEVICE, Access::Write);
  const uint8_t* from = endOfCopy(source, bytes, isWithin || kind == ACL_MEMCPY_DEVICE_TO_HOST, Access::Read);
  std::memmove(destination, source, bytes);
  if (to != nullptr && from != nullptr) std::memmove(to, from, bytes);
  if (to != nullptr && from == nullptr) std::memset(to, 0, bytes);
  return ACL_SUCCESS;
}

aclError aclrtMemset(void* destination, size_t capacity, int32_t value, size_t bytes) {
  callOnDevice("aclrtMemset");
  requireCapacity(capacity, bytes);
  std::memset(endOfCopy(destination, bytes, true, Access::Write), 0, bytes);
  std::memset(destination, value, bytes);
  return ACL_SUCCESS;
}

aclError aclrtMemsetAsync(void* destination, size_t capacity, int32_t value, size_t bytes, aclrtStream stream) {
  call("aclrtMemsetAsync");
  requireStream(stream);
  requireCapacity(capacity, bytes);
  const auto address = reinterpret_cast<uintptr_t>(destination);
  Allocation& allocation = allocationOf(address, static_cast<int64_t>(bytes));
  useFromStream(allocation, Access::Write, stream);
  std::memset(allocation.unknownAt(address), 0, bytes);
  std::memset(destination, value, bytes);
  return ACL_SUCCESS;
}
