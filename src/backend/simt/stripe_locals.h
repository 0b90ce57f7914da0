#pragma once

#include "ir/kernel.h"

namespace rewarp::simt {

/// Gives each local variable storage for `threads` threads, a power of two if the block has more. Where its accesses
/// allow, the threads' elements are interleaved, so that lanes that use one index touch consecutive addresses.
void stripeLocals(ir::Kernel& kernel, uint32_t threads, uint32_t blockThreads);

}  // namespace rewarp::simt
