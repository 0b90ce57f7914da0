#pragma once

#include <span>

namespace llvm {
class Function;
class Module;
}  // namespace llvm

namespace rewarp::frontend {

/// Makes each kernel one function of simple instructions: calls inlined, locals promoted to registers, constants folded
/// and dead code removed. It optimises no further, since LLVM's passes do not know which lanes run together.
void flatten(llvm::Module& module, std::span<llvm::Function* const> kernels);

}  // namespace rewarp::frontend
