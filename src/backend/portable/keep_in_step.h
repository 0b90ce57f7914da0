#pragma once

#include "ir/kernel.h"

namespace rewarp::portable {

/// Makes every thread of the block reach each barrier and warp op. Where threads would part, all go through both arms
/// of a branch and stay in a loop until the last is done; those that should be elsewhere skip the other ops, and offer
/// zero and no vote. Its barriers must be convergent but for exits, and its lanes must not meet out of step.
void keepInStep(ir::Kernel& kernel);

/// Puts the body's ops from `first` on in a `block` that their exits leave, and returns that. An `exit` follows it.
ir::OpId gatherExits(ir::Kernel& kernel, size_t first);

}  // namespace rewarp::portable
