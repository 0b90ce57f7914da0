#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "intent/plan/shape.h"
#include "runtime/launch.h"
#include "support/aligned_bytes.h"

namespace rewarp::substitute {

/// A kernel that takes a struct by value has none of these.
std::vector<uint64_t> bitsOfArguments(const ir::Kernel& kernel, const runtime::Launch& launch);
intent::Shape shapeOf(const ir::Kernel& kernel, const runtime::Launch& launch);

/// Equal for launches that one proof is likely to serve, and that give a plan the same sizes: the geometry, each
/// integer, and whether each pointer and each float is zero.
std::vector<uint64_t> keyOf(const ir::Kernel& kernel, const runtime::Launch& launch);

/// A launch like another, with other arguments and more memory.
class Relaunch {
 public:
  Relaunch(const runtime::Launch& original, std::vector<uint64_t> arguments);
  Relaunch(const Relaunch&) = delete;
  Relaunch& operator=(const Relaunch&) = delete;

  /// Points a parameter at memory of this object's, which is not initialised, and returns its start.
  std::byte* allocate(uint32_t parameter, uint64_t bytes);

  std::span<const uint64_t> arguments() const { return bits_; }

  runtime::Launch launch;

 private:
  std::vector<uint64_t> bits_;
  std::vector<const void*> pointers_;
  std::vector<runtime::Buffer> buffers_;
  std::vector<AlignedBytes> memory_;
};

}  // namespace rewarp::substitute
