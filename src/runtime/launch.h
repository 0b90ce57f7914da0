#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>

#include "ir/program.h"
#include "support/dim3.h"

namespace rewarp::runtime {

class Heap;

/// Host memory that a launch may touch.
struct Buffer {
  std::string_view name;
  std::byte* data = nullptr;
  uint64_t size = 0;
  uint32_t elementSize = 1;  ///< Lets a diagnostic give an index where it has an offset.
  bool initialized = true;   ///< When false, the interpreter reports the use of bytes that the launch has not written.
};

/// One launch of a kernel. It owns nothing, so that making one costs nothing.
struct Launch {
  Dim3 grid;
  Dim3 block;
  uint32_t dynamicSharedBytes = 0;
  /// The address of each parameter's bytes, as cudaLaunchKernel takes them.
  std::span<const void* const> arguments;
  /// Everything that the arguments point to, directly or not. Buffers may overlap.
  std::span<const Buffer> buffers;
  /// The storage of each of the program's globals, in order.
  std::span<const Buffer> globals;
  /// Gets the text of each printf, one call at a time. Without it, the text goes to standard output.
  std::function<void(std::string_view)> print;
  /// Gets what a back end notices that does not stop the launch, such as an allowed fault.
  std::function<void(const Diagnostic&)> warn;
  /// Where `allocate` takes memory from. Without it, from a heap that lasts for this launch alone.
  Heap* heap = nullptr;
  /// Stops the launch with a `timeout` fault. Compiling does not count.
  std::optional<std::chrono::duration<double>> timeout;
  /// Whether to use code that relies on facts about this launch's buffers.
  bool speculate = true;
};

/// Throws a BadInput Error for a launch that an sm_80 device would refuse.
void validateLaunch(const ir::Program& program, const ir::Kernel& kernel, const Launch& launch);

}  // namespace rewarp::runtime
