#pragma once

#include <functional>

#include "transform/fusion_groups.h"

namespace rewarp::transform {

struct Fused {
  struct Source {
    size_t stage = 0;  ///< In the whole chain.
    size_t parameter = 0;
  };

  /// Of one kernel, for any launch in x that has a thread for each element.
  ir::Program program;
  /// Whose argument each parameter takes, but for the last, which is the number of elements as an i32.
  std::vector<Source> sources;
  std::vector<bool> isUsed;  ///< For each of those. An unused one may be given anything.
  /// For each array that the stages write and the kernel does not, a parameter that had it.
  std::vector<Source> dropped;
};

/// Makes one kernel of a group of elementwise stages, which holds for their own arguments. An element's values pass
/// from stage to stage in registers. They are stored once, at the end, and only if `isNeeded` says so of their array.
Fused fuse(std::span<const Stage> stages, const FusionGroup& group,
           const std::function<bool(const analysis::Actual&)>& isNeeded);

}  // namespace rewarp::transform
