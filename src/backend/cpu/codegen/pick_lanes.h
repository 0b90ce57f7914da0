#pragma once

#include "backend/cpu/codegen/function.h"

namespace rewarp::cpu {

/// Rearranges the lanes of some vectors of one type: lane i of the result is lane `sources[i]` of the input, counting
/// across vectors. Every shuffle that it emits works on single registers.
Values pickLanes(llvm::IRBuilder<>& b, const Values& vectors, llvm::ArrayRef<unsigned> sources);

/// Swaps each lane i with lane i ^ flip.
llvm::Value* flipLanes(llvm::IRBuilder<>& b, llvm::Value* vector, uint64_t flip);

}  // namespace rewarp::cpu
