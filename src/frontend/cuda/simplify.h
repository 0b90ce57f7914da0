#pragma once

namespace llvm {
class Function;
}

namespace rewarp::frontend {

/// Promotes locals to registers, folds constants and removes dead code, until the function shrinks no more.
void simplify(llvm::Function& function);

void removeDeadCode(llvm::Function& function);

/// After the last `simplify`. Removes the calls by which it keeps a local that is overrun in memory.
void unpinLocals(llvm::Function& function);

}  // namespace rewarp::frontend
