#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "backend/ascendc/model/chip/chip.h"
#include "backend/ascendc/model/chip/pipes.h"

namespace ascend_model {

enum class KernelKind : uint8_t { Vector, Cube, VectorsInStep, Mixed };

struct Buffer {
  enum class State : uint8_t { Scratch, Free, Allocated, Queued, Dequeued };

  int64_t offset = 0;
  int64_t bytes = 0;
  AscendC::TPosition position{};
  State state = State::Scratch;
  uint32_t generation = 0;
  int32_t queue = -1;
  /// The id of the flag that the last EnQue or FreeTensor has set.
  std::optional<int> event;
};

struct Queue {
  AscendC::HardEvent filled = AscendC::HardEvent::MTE2_V;
  AscendC::HardEvent emptied = AscendC::HardEvent::V_MTE2;
  size_t depth = 0;
  int32_t firstBuffer = 0;
  int32_t bufferCount = 0;
  int32_t next = 0;
  std::deque<int32_t> waiting;
};

/// What TPipe has handed out.
struct Layout {
  void* pipe = nullptr;
  int64_t usedBytes = 0;
  std::vector<Buffer> buffers;
  std::vector<Queue> queues;
  /// Queues count on from one layout to the next, so that an old one is noticed.
  int32_t firstQueue = 0;
};

/// One core, and the block that is running on it.
struct Core {
  explicit Core(int64_t index);

  /// Traps unless `bytes` from `offset` lie in the view, and its buffer is in the kernel's hands.
  void requireInside(const Local& view, int64_t offset, int64_t bytes) const;
  /// Checks and records the current instruction's access.
  void touch(int64_t offset, int64_t bytes, Access access);
  void poison(int64_t offset, int64_t bytes);
  /// The rest of the buffer that holds this address.
  Local viewAt(uint64_t address, Type type) const;

  KernelKind kind = KernelKind::Vector;
  int64_t block = 0;
  Pipes pipes;
  Layout layout;
  uint32_t generations = 0;
  std::optional<Type> atomicAdd;
  int products = 0;
  int unfinishedProducts = 0;

  uint8_t* data;
  /// For each byte, the bits that have no defined value, and whether that is because of a copy's padding.
  std::vector<uint8_t> unknown;
  std::vector<uint8_t> isPadding;
  /// For each block of 32 bytes.
  std::vector<Uses> uses;
};

inline constexpr uint8_t kPoison = 0xff;

/// Null on the host and in threads.
Core*& runningCore();

/// Starts a call, which must come from a kernel.
Core& enter(const Site& site);
/// The same for one that is an instruction.
Core& issue(const Site& site, pipe_t pipe);

void requireAligned(const Local& view, int64_t alignment = kBlockBytes);

/// Traps on a value that nothing has defined. `use` completes "it ...".
[[noreturn]] void failOnUnknown(bool isPadding, const char* use, int64_t element);

}  // namespace ascend_model
