#pragma once

#include "ir/kernel.h"
#include "support/dim3.h"

namespace rewarp::portable {

/// Makes one thread do the work of a whole `block`, in a loop over its threads from each barrier to the next. No
/// barrier is left, and the kernel is then for blocks of one thread. It comes after `converge`.
void serializeThreads(ir::Kernel& kernel, Dim3 block);

}  // namespace rewarp::portable
