#pragma once

#include "backend/cpu/codegen/lanes.h"

namespace rewarp::cpu {

/// print, trap, backoff, allocate, free and clock, through the functions in abi::Context.
void emitHostCall(Lanes& lanes, const ir::Op& op, const Mask& mask);

}  // namespace rewarp::cpu
