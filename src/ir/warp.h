#pragma once

#include <cstdint>

#include "ir/opcode.h"

namespace rewarp::ir {

inline constexpr uint32_t kWarpSize = 32;

/// The lane whose value `lane` gets from a shuffle: its own, where the source falls outside its group of `width` lanes.
/// This is PTX's shfl.sync, with the operands that CUDA's intrinsics give it.
constexpr uint32_t shuffleSource(Opcode shuffle, uint32_t lane, uint32_t operand, uint32_t width) {
  const uint32_t groupBits = (kWarpSize - width) % kWarpSize;
  const uint32_t first = lane & groupBits;
  const uint32_t last = first | (~groupBits % kWarpSize);
  operand %= kWarpSize;
  switch (shuffle) {
    case Opcode::ShuffleUp: return lane >= first + operand ? lane - operand : lane;
    case Opcode::ShuffleDown: return lane + operand <= last ? lane + operand : lane;
    case Opcode::ShuffleXor: return (lane ^ operand) <= last ? lane ^ operand : lane;
    default: return first | (operand & ~groupBits);
  }
}

}  // namespace rewarp::ir
