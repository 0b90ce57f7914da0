#pragma once

#include <cstdint>

namespace rewarp {

/// The extents of a grid or a block, or a position in one. x varies fastest.
struct Dim3 {
  uint32_t x = 1;
  uint32_t y = 1;
  uint32_t z = 1;

  uint32_t operator[](uint64_t axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
  uint64_t count() const { return uint64_t{x} * y * z; }
  bool operator==(const Dim3&) const = default;
};

}  // namespace rewarp
