#pragma once

#include <llvm/IR/Argument.h>

namespace rewarp::cpu {

/// Keeps vectors in registers between the steps of a block: a load at a known place in `scratch` takes its lanes from
/// the stores before it in its basic block, and a store that is then overwritten unread goes.
/// LLVM does so only where a load matches one store. One that straddles two, as `s[t - 1]` does, stalls the processor.
void forwardStores(llvm::Argument& scratch);

}  // namespace rewarp::cpu
