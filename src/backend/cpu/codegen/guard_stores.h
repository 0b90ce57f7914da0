#pragma once

#include <llvm/IR/Module.h>

#include "backend/cpu/codegen/target.h"

namespace rewarp::cpu {

/// Keeps LLVM's instruction selection from the masked stores that it makes slow or wrong.
void guardStores(llvm::Module& module, const Machine& machine);

}  // namespace rewarp::cpu
