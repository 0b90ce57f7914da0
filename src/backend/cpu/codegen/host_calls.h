#pragma once

#include "backend/cpu/codegen/lanes.h"

namespace rewarp::cpu {

/// print, trap and backoff, through the functions in abi::Context.
void emitHostCall(Lanes& lanes, const ir::Op& op, const Mask& mask);

}  // namespace rewarp::cpu
