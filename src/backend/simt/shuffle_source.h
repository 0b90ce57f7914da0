#pragma once

#include "ir/builder.h"

namespace rewarp::simt {

/// Appends the ops that compute ir::shuffleSource for a shuffle, in a kernel whose threads are linear.
ir::Value emitShuffleSource(ir::Builder& b, const ir::Op& shuffle);

/// Rewrites each shuffle whose pattern is not constant as a `shuffle_index` over the whole warp, so that code
/// generation meets only fixed permutations and explicit source lanes.
void resolveShuffles(ir::Kernel& kernel);

}  // namespace rewarp::simt
