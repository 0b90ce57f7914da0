#include "transform/simplify_control_flow.h"

#include "transform/arrange_jumps.h"
#include "transform/flatten_constructs.h"

namespace rewarp::transform {

bool simplifyControlFlow(ir::Kernel& kernel) {
  // Every round leaves a valid kernel, so the limit costs only tidiness.
  constexpr int kMaxRounds = 64;
  int rounds = 0;
  for (; rounds < kMaxRounds; ++rounds) {
    const bool flattened = flattenConstructs(kernel);
    if (!arrangeJumps(kernel) && !flattened) break;
  }
  return rounds != 0;
}

}  // namespace rewarp::transform
