#pragma once

#include "plan/chain.h"

namespace rewarp::plan {

/// One step, or several that are fused.
struct Pass {
  size_t first = 0;
  size_t size = 1;
  Step launch;
  std::string reason;               ///< Why it is not fused with the one before.
  std::vector<Chain::Use> dropped;  ///< Arrays that its steps write and it does not.
};

std::vector<Pass> schedule(const Chain& chain, bool mayFuse);

/// "auto", or the back end's name.
std::string backendOf(const Pipeline& pipeline);

}  // namespace rewarp::plan
