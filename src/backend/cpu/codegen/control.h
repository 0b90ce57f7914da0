#pragma once

#include "backend/cpu/codegen/function.h"
#include "backend/cpu/codegen/thread_loop_plan.h"

namespace rewarp::cpu {

/// Runs the kernel's body for the block in `f.blockId`.
void emitBlock(Function& f);

/// Runs one gang of a thread loop, from thread `first`. `count` is the loop's bound.
void emitGang(Function& f, const ThreadLoopPlan& plan, llvm::Value* first, llvm::Value* count);

}  // namespace rewarp::cpu
