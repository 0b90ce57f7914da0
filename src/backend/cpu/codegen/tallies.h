#pragma once

#include "backend/cpu/codegen/function.h"

/// A locked addition is slow, and far slower when cores share the line, as those that fill one histogram do. So the
/// code sums scattered additions in a direct-mapped table on its stack, and sends a sum when another displaces it.
namespace rewarp::cpu {

/// For an addition to a scalar whose time of arrival nothing in the kernel can tell.
void tally(Function& f, llvm::Value* address, llvm::Value* addend);

/// Sends all sums to memory, as the code must before it returns.
void flushTallies(Function& f);

}  // namespace rewarp::cpu
