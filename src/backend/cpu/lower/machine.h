#pragma once

#include <algorithm>
#include <cstdint>

#include "machine/cpu_parameters.h"

namespace rewarp::cpu {

inline constexpr int64_t kCacheLine = 64;

/// What lowering and its cost model need to know of a processor.
struct Machine {
  uint32_t vectorBits = 128;
  uint32_t vectorRegisters = 16;
  bool hasFma = false;
  bool convertsHalves = false;
  /// It estimates a float's reciprocal square root to 14 bits, which one step of Newton's method completes.
  bool estimatesRoots = false;
  bool hasGather = false;
  /// A gather takes less time than loading its lanes one by one. AMD's take twice as long.
  bool gathersQuickly = false;
  /// The smallest element, in bytes, that masked loads and stores take; 0 where there are none.
  uint32_t smallestMaskedAccess = 0;
  bool hasMaskRegisters = false;
  /// What every gang should have; 0 leaves it to the cost model.
  uint32_t requestedLanes = 0;
  uint32_t requestedThreads = 0;

  machine::VectorParameters derived() const { return machine::vectorParameters(vectorBits, vectorRegisters); }
  /// Lanes in a vector. Narrower types leave some of a register unused, and wider ones take two.
  uint32_t lanes() const { return derived().lanes; }

  uint32_t mostThreadsPerPass() const {
    return std::max({requestedThreads, derived().threadsPerPass, derived().vectorsInFlight * lanes()});
  }

  /// Fewer lanes use the processor's narrower registers throughout.
  void request(uint32_t lanes, uint32_t threads) {
    requestedLanes = lanes;
    requestedThreads = threads;
    if (lanes > 1) vectorBits = std::min(vectorBits, lanes * 32);
  }
};

}  // namespace rewarp::cpu
