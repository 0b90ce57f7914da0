#pragma once

#include "ir/kernel.h"

namespace rewarp::simt {

/// Where threads skip barriers only to end the kernel, as in `if (row < rows) { ...; __syncthreads(); ... }`, makes
/// them exit instead. An exited thread counts as arrived, so the barriers are then no longer under a divergent branch.
void exitEarly(ir::Kernel& kernel);

}  // namespace rewarp::simt
