#pragma once

#include <cstddef>
#include <cstdint>

/// What a compiled kernel and the code that launches it agree on.
namespace rewarp::cpu::abi {

/// Additions to consecutive floats that may wait until their worker has run its last block. Compiled code appends them.
struct FloatQueue {
  static constexpr size_t kRuns = 32;
  static constexpr size_t kLongestRun = 64;

  struct Run {
    float* first;
    uint64_t count;
    alignas(32) float addends[kLongestRun];
  };

  uint64_t size;
  Run runs[kRuns];
};

/// Each worker of a launch has one.
struct Context {
  const void* const* arguments;
  std::byte* const* globals;
  uint32_t grid[3];
  uint32_t dynamicSharedBytes;
  /// A bit for each of the first parameters that points into more memory than the caches hold. Stores may bypass them.
  uint64_t streamed;
  void (*print)(const Context*, const char* format, const std::byte* arguments);
  /// Records a failed assertion or a trap. The kernel then ends that thread.
  void (*trap)(const Context*, const char* text, uint32_t file, uint32_t line, uint32_t column);
  /// Called again and again by a block that waits for another. True tells it to give up, as the launch has failed.
  bool (*backoff)(const Context*);
  std::byte* (*allocate)(const Context*, uint64_t size);
  void (*free)(const Context*, std::byte* address, uint32_t file, uint32_t line, uint32_t column);
  /// In nanoseconds.
  uint64_t (*clock)(const Context*);
  /// Relaxed atomic additions to consecutive floats, of which those with an addend of -0 are left alone.
  void (*addFloats)(const Context*, float* first, const float* addends, uint32_t count);
  /// Null unless KernelInfo::queuesFloats.
  FloatQueue* queue;
  /// Called when that is full.
  void (*emptyQueue)(const Context*);
};

/// Runs `count` blocks from linear index `first`. `scratch` is the worker's own, aligned to kScratchAlignment, and
/// holds KernelInfo::scratchBytes, then the dynamic shared memory, then kScratchPadding bytes more.
using Entry = void(const Context* context, uint64_t first, uint64_t count, std::byte* scratch);
inline constexpr unsigned kContextArgument = 0;
inline constexpr unsigned kScratchArgument = 3;

struct KernelInfo {
  uint64_t scratchBytes;
  /// A rough count of one block's vector instructions; 0 when a loop makes it unknown.
  uint64_t blockCost;
  /// Nonzero if a block may wait for another. Blocks must then start one at a time, in increasing order.
  uint64_t waits;
  /// Where in `scratch` the block's ResumePoint is; 0 for a kernel without a grid barrier.
  uint64_t resumeOffset;
  /// Nonzero if the code uses Context::queue.
  uint64_t queuesFloats;
};

/// A block returns at a grid barrier, and leaves the barrier's number here. Entered again with the same scratch, it
/// goes on from there. 0 stands for its start, and for its end.
using ResumePoint = uint32_t;

inline constexpr const char* kEntrySymbol = "rewarp_entry";
inline constexpr const char* kInfoSymbol = "rewarp_info";
inline constexpr size_t kScratchAlignment = 1024;
/// Vector accesses to shared memory also touch the bytes of inactive lanes, this far to either side.
inline constexpr size_t kScratchPadding = 6144;

}  // namespace rewarp::cpu::abi
