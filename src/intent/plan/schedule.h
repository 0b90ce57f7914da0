#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "intent/plan/plan.h"

namespace rewarp::intent {

/// A block of a lowered plan is one warp.
inline constexpr uint32_t kLanes = 32;
/// The side of a transpose's tile.
inline constexpr int64_t kTransposeTile = 64;

/// The loops, outermost first, that some of a plan's outputs share. A block runs one tile of each.
struct Nest {
  struct Loop {
    AxisId axis = 0;
    std::optional<int64_t> tile;  ///< None for the whole axis.
    bool hasLanes = false;        ///< Consecutive lanes take consecutive indices.
  };

  std::vector<Loop> loops;
  std::vector<size_t> outputs;  ///< The axes of each are those of the first few loops.
  /// A load that runs along the last loop but one. Its tile is copied first, since lines that are a power of two
  /// apart would evict each other before the lanes came back to them.
  std::optional<NodeId> transposed;
  uint64_t blocks = 1;
};

/// Chooses the nests of a specialised plan. An output with no elements is in none.
std::vector<Nest> schedule(const TilePlan& plan);

}  // namespace rewarp::intent
