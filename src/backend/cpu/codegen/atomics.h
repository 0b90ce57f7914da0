#pragma once

#include "backend/cpu/codegen/lanes.h"

namespace rewarp::cpu {

llvm::AtomicOrdering orderingOf(ir::Order order);

/// A block runs on one core, so only what other blocks can reach needs the processor's atomic instructions.
void emitReadModifyWrite(Lanes& lanes, const ir::Op& op, const Mask& mask);
void emitFence(Function& f, const ir::Op& op);

}  // namespace rewarp::cpu
