#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "ir/program.h"
#include "runtime/launch.h"

namespace rewarp::testing {

using Output = std::vector<uint64_t>;

/// A kernel with no race, no fault and only exact ops, so that every correct back end writes the same bytes.
/// It replaces each NaN with a number before it looks at its bits.
struct RandomKernel {
  explicit RandomKernel(uint64_t seed, bool modest = false);

  /// Gives `run` a launch on fresh buffers, and returns both outputs. Reading past the input's end crashes.
  Output outputOf(const std::function<void(const runtime::Launch&)>& run) const;

  ir::Program program;  ///< Its one kernel takes the input, two outputs and `count`.
  Dim3 grid;
  Dim3 block;
  uint32_t count = 0;
  uint32_t dynamicSharedBytes = 0;
  std::vector<uint64_t> input;
  size_t outputWords = 0;
  bool isModest = false;          ///< It has no doubles and no barrier for the grid.
  bool outputsOverlap = false;    ///< Both parameters are one buffer.
  bool besideHugeBuffer = false;  ///< Asks for the code that a launch with a huge buffer would get.
};

}  // namespace rewarp::testing
