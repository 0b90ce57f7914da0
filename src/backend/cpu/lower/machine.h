#pragma once

#include <cstdint>

namespace rewarp::cpu {

inline constexpr int64_t kCacheLine = 64;

/// What lowering and its cost model need to know of a processor.
struct Machine {
  uint32_t vectorBits = 128;
  uint32_t vectorRegisters = 16;
  bool hasFma = false;
  bool convertsHalves = false;
  bool hasGather = false;
  /// The smallest element, in bytes, that masked loads and stores take; 0 where there are none.
  uint32_t smallestMaskedAccess = 0;
  bool hasMaskRegisters = false;

  /// Lanes in a vector. Narrower types leave some of a register unused, and wider ones take two.
  uint32_t lanes() const { return vectorBits / 32; }
};

}  // namespace rewarp::cpu
