#pragma once

#include <bit>
#include <cstdint>

#include "ir/warp.h"

namespace rewarp::interpreter {

using ir::kWarpSize;

/// A set of a warp's lanes, a bit each.
using Lanes = uint32_t;

constexpr Lanes laneBit(uint32_t lane) { return Lanes{1} << lane; }
constexpr bool contains(Lanes lanes, uint32_t lane) { return (lanes & laneBit(lane)) != 0; }
constexpr uint32_t firstLane(Lanes lanes) { return std::countr_zero(lanes); }

template <typename Visit>
void forEachLane(Lanes lanes, const Visit& visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(firstLane(lanes));
}

}  // namespace rewarp::interpreter
