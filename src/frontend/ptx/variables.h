#pragma once

#include "frontend/ptx/instruction.h"

namespace llvm {
class GlobalVariable;
class Module;
}  // namespace llvm

namespace rewarp::ptx {

/// Adds a .shared, .global or .const variable, which is zero unless it is external.
llvm::GlobalVariable& addVariable(llvm::Module& module, Code& code, const syntax::Variable& variable);

Symbol symbolOf(llvm::GlobalVariable& global, const syntax::Variable& variable);

/// A step of its own, since an initialiser may name what is declared after it.
void initialize(llvm::GlobalVariable& global, Code& code, const syntax::Variable& variable, Names names);

}  // namespace rewarp::ptx
