#pragma once

#include "backend/cpu/lower/machine.h"
#include "ir/kernel.h"

namespace rewarp::cpu {

/// Does 16-bit float arithmetic in a wider type, with the same results. Afterwards f16 and bf16 values are only moved
/// about, and converted to and from f32 where the machine has instructions for that.
void widenHalves(ir::Kernel& kernel, const Machine& machine);

}  // namespace rewarp::cpu
