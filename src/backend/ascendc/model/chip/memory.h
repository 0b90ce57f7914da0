#pragma once

#include <cstdint>
#include <vector>

#include "backend/ascendc/model/chip/pipes.h"

namespace ascend_model {

/// All the device's memory lies in one range, the Unified Buffers first, so that one comparison tells it from the
/// host's. It is empty until first needed.
struct AddressRange {
  uintptr_t start = 0;
  uintptr_t bytes = 0;

  bool contains(uintptr_t address) const { return address - start < bytes; }
};

inline AddressRange deviceAddresses;

uint8_t* unifiedBufferOf(int64_t core);
bool isInUnifiedBuffer(uintptr_t address);

/// What one call of aclrtMalloc gave.
struct Allocation {
  uintptr_t start = 0;
  int64_t bytes = 0;
  bool isFreed = false;
  /// For each byte, all ones or zero.
  std::vector<uint8_t> unknown;
  /// The streams with a read or a write of it that the host has not waited for.
  std::vector<void*> readers;
  std::vector<void*> writers;

  uint8_t* unknownAt(uintptr_t address) { return unknown.data() + (address - start); }
};

/// Poisoned, at an address that was never used before. Null if it does not fit.
void* allocate(size_t bytes);
void release(Allocation& allocation);

/// Traps unless one live allocation holds all these bytes.
Allocation& allocationOf(uintptr_t address, int64_t bytes);

/// These two trap if a stream can still be at work on the allocation in a way that conflicts.
void useFromHost(const Allocation& allocation, Access access);
void useFromStream(Allocation& allocation, Access access, void* stream);
void finishStream(void* stream);

}  // namespace ascend_model
