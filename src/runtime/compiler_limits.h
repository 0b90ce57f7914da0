#pragma once

#include <string>
#include <vector>

#include "support/process.h"

namespace rewarp::runtime {

/// Runs `command` as `runProcess` does, but kills it and throws `compile_limit` once it has run for longer than
/// $REWARP_COMPILE_SECONDS, or it and its children hold more than $REWARP_COMPILE_GIB.
ProcessResult runWithinCompileLimits(const std::vector<std::string>& command);

}  // namespace rewarp::runtime
