#pragma once

#include <unordered_set>
#include <vector>

#include "ir/kernel.h"

namespace rewarp::simt {

/// The ops of a region from `first` up to, but not including, `end`.
struct Stretch {
  ir::Region* region;
  ir::OpId first, end;
};

/// A thread in a waiting loop can only be released by what its block does before the next barrier. Returns stretches
/// that hold every such loop, end at a barrier or with the kernel, and are left by no jump but an exit.
/// Every barrier must be convergent.
std::vector<Stretch> findWaitingStretches(ir::Kernel& kernel, const std::unordered_set<ir::OpId>& waitingLoops);

}  // namespace rewarp::simt
