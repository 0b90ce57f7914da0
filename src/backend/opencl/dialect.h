#pragma once

#include <string>

#include "backend/portable/shader.h"

namespace rewarp::opencl {

/// What any device of OpenCL 1.2 with doubles and 64-bit atomics takes.
portable::Target standardTarget();

/// How a kernel gets each pointer.
enum class Passing : uint8_t {
  Buffer,
  BufferAndOffset,  ///< Two arguments, the second in bytes.
  Address,          ///< A `ulong`, for a device that shares the host's addresses.
};

struct Source {
  std::string text;
  std::string entry;
};

Source print(portable::Shader& shader, Passing passing);

}  // namespace rewarp::opencl
