#pragma once

#include "ir/kernel.h"

namespace rewarp::portable {

/// Computes each i64 and pointer as two i32s, since WGSL has nothing wider. Once dead code is gone, 64-bit integers are
/// left only on their way to and from doubles and memory. The kernel has no high product or bit count of an i64.
void splitWideIntegers(ir::Kernel& kernel);

}  // namespace rewarp::portable
