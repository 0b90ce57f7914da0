#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <variant>
#include <vector>

#include "cudart/api.h"
#include "support/dim3.h"

/// What a stream runs. Each kind is a value that may be copied, kept, and run any number of times.
namespace rewarp::cudart {

class Function;

struct KernelLaunch {
  std::shared_ptr<Function> function;
  Dim3 grid;
  Dim3 block;
  uint32_t sharedBytes = 0;
  std::vector<std::byte> arguments;  ///< At Function::offsets.
  const void* stub = nullptr;        ///< What host code calls the kernel.
};

/// Checks a launch as cudaLaunchKernel does, and copies its arguments.
KernelLaunch makeLaunch(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t sharedBytes);

/// Rows of bytes, in slices.
struct Box {
  size_t width = 0;
  size_t height = 1;
  size_t depth = 1;

  bool empty() const { return width == 0 || height == 0 || depth == 0; }
};

/// Where a box lies in memory.
struct Pitched {
  std::byte* data = nullptr;
  size_t rowPitch = 0;
  size_t slicePitch = 0;

  Pitched() = default;
  Pitched(const void* start, size_t rowPitch = 0, size_t slicePitch = 0)
      : data(static_cast<std::byte*>(const_cast<void*>(start))), rowPitch(rowPitch), slicePitch(slicePitch) {}
};

struct Copy {
  Pitched to;
  Pitched from;
  Box box;
  std::shared_ptr<std::byte[]> staging;  ///< Owns `from`, where that is a copy of the program's bytes.
};

/// These check pitches, bounds and direction as cudaMemcpy2D and cudaMemcpy3D do.
Copy makeCopy(Pitched to, Pitched from, Box box, cudaMemcpyKind kind);
Copy makeCopy(const cudaMemcpy3DParms& parameters);

struct Fill {
  Pitched to;
  Box box;
  uint32_t value = 0;
  uint32_t elementSize = 1;  ///< 1, 2 or 4 low bytes of `value` repeat.
};

Fill makeFill(Pitched to, Box box, uint32_t value, uint32_t elementSize = 1);

struct HostCall {
  std::function<void()> function;
  /// The program's own functions may wait for the thread that submits them, so they never run on it.
  bool mayWait = true;
  bool runsAfterFault = false;
};

/// The function of a HostCall that the program asked for, which a graph can name again.
struct HostFunction {
  cudaHostNodeParams call;

  void operator()() const { call.fn(call.userData); }
};

using Work = std::variant<KernelLaunch, Copy, Fill, HostCall>;

/// Whether it might not end until the submitting thread has gone on.
bool mayWait(const Work& work);
/// Runs it on this thread, unless the device has a fault. A failure becomes the device's fault.
void run(const Work& work) noexcept;

}  // namespace rewarp::cudart
