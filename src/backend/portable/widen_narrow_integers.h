#pragma once

#include "ir/kernel.h"

namespace rewarp::portable {

/// Does arithmetic on i8 and i16 in 32 bits, and counts and reverses the bits of an i64 by its halves.
void widenNarrowIntegers(ir::Kernel& kernel);

}  // namespace rewarp::portable
