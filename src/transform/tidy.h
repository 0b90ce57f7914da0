#pragma once

#include "ir/kernel.h"
#include "support/dim3.h"

namespace rewarp::transform {

/// Simplifies, and drops what is repeated or unused, once. It leaves control flow alone, so a back end can run it
/// between its own passes.
void tidy(ir::Kernel& kernel, Dim3 block);

}  // namespace rewarp::transform
