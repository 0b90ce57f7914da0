#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>

#include "backend/cpu/abi.h"
#include "support/aligned_bytes.h"

namespace rewarp::cpu {

/// Adds to consecutive floats, each atomically. An addend of -0 changes nothing, so its float is not even touched.
void addAtomically(float* first, std::span<const float> addends);

/// One worker's additions that memory has yet to see, summed in a direct-mapped table of cache lines. Workers that add
/// to the same lines then neither take locked instructions nor pull the lines from each other.
/// Nothing in it allocates or locks after its construction, so a signal may abandon a call; it is unusable afterwards.
class PendingSums {
 public:
  /// The table fills the worker's share of the last cache, within limits.
  explicit PendingSums(uint64_t cacheBytes);

  /// Taking many runs at once lets their cache misses overlap.
  abi::FloatQueue queue{};

  /// Moves the queue's runs into the table. The lines that they displace go to memory.
  void emptyQueue();
  /// Sends everything to memory.
  void flush();

 private:
  static constexpr size_t kFloats = 16;
  struct alignas(kFloats * sizeof(float)) Line : std::array<float, kFloats> {};

  uint32_t slotOf(uintptr_t address) const { return address / sizeof(Line) & (slots_ - 1); }
  void prefetch(const abi::FloatQueue::Run& run) const;
  void add(const abi::FloatQueue::Run& run);
  Line& lineFor(uintptr_t address);
  void send(uint32_t slot);

  const uint32_t slots_;
  /// The address of each slot's line, plus one; 0 for a free slot.
  const std::unique_ptr<uintptr_t[]> tags_;
  const AlignedBytes memory_;
  Line* const lines_;
  const std::unique_ptr<uint32_t[]> taken_;
  uint32_t takenCount_ = 0;
};

}  // namespace rewarp::cpu
