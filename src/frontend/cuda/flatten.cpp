#include "frontend/cuda/flatten.h"

#include <llvm/IR/Module.h>

#include "frontend/cuda/builtins.h"
#include "frontend/cuda/coordinates.h"
#include "frontend/cuda/debug_info.h"
#include "frontend/cuda/expand_arithmetic.h"
#include "frontend/cuda/inline_calls.h"
#include "frontend/cuda/memory_intrinsics.h"
#include "frontend/cuda/recover_pointers.h"
#include "frontend/cuda/simplify.h"
#include "frontend/cuda/stack.h"
#include "frontend/cuda/unwritten.h"
#include "frontend/ptx/inline_asm.h"

namespace rewarp::frontend {
namespace {

using llvm::Function;

void prepareModule(llvm::Module& module) {
  for (llvm::GlobalAlias& alias : module.aliases()) alias.replaceAllUsesWith(alias.getAliasee());
  ptx::lowerInlineAsm(module);
  recogniseBuiltins(module);
  readCoordinates(module);
  // Clang takes a static __constant__ variable for a constant unless the file's host code names it, but a spec may too.
  for (llvm::GlobalVariable& variable : module.globals()) {
    if (variable.hasInitializer() && variable.isConstant() && isDeclaredMutable(variable)) {
      variable.setExternallyInitialized(true);
    }
  }
}

}  // namespace

void flatten(llvm::Module& module, std::span<Function* const> kernels) {
  prepareModule(module);
  inlineCalls(module, kernels);
  for (Function* kernel : kernels) {
    provideStack(*kernel);
    if (ptx::placeThreadState(*kernel)) simplify(*kernel);
    while (recoverPointers(*kernel)) simplify(*kernel);
    expandMemoryIntrinsics(*kernel);
    expandArithmetic(*kernel);
    simplify(*kernel);
    unpinLocals(*kernel);
    settleUnwritten(*kernel);
    contractProducts(*kernel);
    removeDeadCode(*kernel);
  }
}

}  // namespace rewarp::frontend
