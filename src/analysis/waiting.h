#pragma once

#include <unordered_set>

#include "ir/kernel.h"

namespace rewarp::analysis {

/// The loops in which a thread may wait for another: whether it goes round again depends on an atomic or volatile read
/// that the loop repeats. A compare-and-swap retry is not one, as it fails only when another thread has succeeded.
/// It over-approximates, for a race-free kernel.
std::unordered_set<ir::OpId> findWaitingLoops(const ir::Kernel& kernel);

}  // namespace rewarp::analysis
