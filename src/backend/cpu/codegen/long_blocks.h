#pragma once

#include <llvm/IR/Module.h>

namespace rewarp::cpu {

/// Cuts very long basic blocks into pieces, as LLVM's instruction selection and scheduling take time quadratic in a
/// block's length.
void splitLongBlocks(llvm::Module& module);

}  // namespace rewarp::cpu
