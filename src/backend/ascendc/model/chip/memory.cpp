#include "backend/ascendc/model/chip/memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "backend/ascendc/model/chip/core.h"
#include "backend/ascendc/model/chip/trap.h"

namespace ascend_model {
namespace {

/// A multiple of any page size, and the least gap between allocations.
constexpr int64_t kGap = 64 << 10;
constexpr int64_t kUnifiedBuffers = kMostVectorCores * kLargestUnifiedBuffer;

std::map<uintptr_t, Allocation>& allocations() {
  static std::map<uintptr_t, Allocation> all;
  return all;
}

void reserveAddresses() {
  if (deviceAddresses.bytes != 0) return;
  for (size_t bytes = size_t{64} << 30; bytes > kUnifiedBuffers; bytes /= 2) {
    void* start = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) continue;
    if (mprotect(start, kUnifiedBuffers, PROT_READ | PROT_WRITE) != 0) break;
    deviceAddresses = {reinterpret_cast<uintptr_t>(start), bytes};
    return;
  }
  trap("bad_environment", "the host has no memory for the model");
}

bool hasOther(const std::vector<void*>& streams, void* stream) {
  return std::ranges::any_of(streams, [&](void* other) { return other != stream; });
}

}  // namespace

uint8_t* unifiedBufferOf(int64_t core) {
  reserveAddresses();
  return reinterpret_cast<uint8_t*>(deviceAddresses.start + core * kLargestUnifiedBuffer);
}

bool isInUnifiedBuffer(uintptr_t address) { return address - deviceAddresses.start < kUnifiedBuffers; }

void* allocate(size_t bytes) {
  reserveAddresses();
  static uintptr_t end = deviceAddresses.start + kUnifiedBuffers;
  if (bytes > deviceAddresses.bytes) return nullptr;
  const auto length = static_cast<int64_t>(bytes);
  const uintptr_t start = end + kGap;
  auto* pointer = reinterpret_cast<void*>(start);
  if (!deviceAddresses.contains(start + roundUp(length, kGap) + kGap) ||
      mprotect(pointer, bytes, PROT_READ | PROT_WRITE) != 0) {
    return nullptr;
  }
  end = start + roundUp(length, kGap);
  std::memset(pointer, kPoison, bytes);
  allocations()[start] = {start, length, false, std::vector<uint8_t>(bytes, 0xff)};
  return pointer;
}

void release(Allocation& allocation) {
  auto* pointer = reinterpret_cast<void*>(allocation.start);
  madvise(pointer, allocation.bytes, MADV_DONTNEED);
  mprotect(pointer, allocation.bytes, PROT_NONE);
  allocation = {allocation.start, allocation.bytes, true};
}

Allocation& allocationOf(uintptr_t address, int64_t bytes) {
  const auto next = allocations().upper_bound(address + kGap / 2);
  if (!deviceAddresses.contains(address) || next == allocations().begin()) {
    fail("out_of_bounds", "%#lx is not an address that aclrtMalloc gave", address);
  }
  Allocation& allocation = std::prev(next)->second;
  const auto offset = static_cast<int64_t>(address - allocation.start);
  if (offset < 0 || bytes < 0 || bytes > allocation.bytes - offset) {
    fail("out_of_bounds", "it uses %ld bytes at offset %ld of an allocation of %ld", bytes, offset, allocation.bytes);
  }
  if (allocation.isFreed) fail("out_of_bounds", "it uses an allocation of %ld bytes after aclrtFree", allocation.bytes);
  return allocation;
}

void useFromHost(const Allocation& allocation, Access access) {
  if (allocation.writers.empty() && (access == Access::Read || allocation.readers.empty())) return;
  fail("stream_hazard", "a kernel can still be using this memory; call aclrtSynchronizeStream first");
}

void useFromStream(Allocation& allocation, Access access, void* stream) {
  if (hasOther(allocation.writers, stream) || (access == Access::Write && hasOther(allocation.readers, stream))) {
    fail("stream_hazard", "a kernel on another stream can still be using this allocation");
  }
  std::vector<void*>& users = access == Access::Read ? allocation.readers : allocation.writers;
  if (std::ranges::find(users, stream) == users.end()) users.push_back(stream);
}

void finishStream(void* stream) {
  for (auto& [start, allocation] : allocations()) {
    std::erase(allocation.readers, stream);
    std::erase(allocation.writers, stream);
  }
}

}  // namespace ascend_model
