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

/// Why a call to a function that has a body is still there: it is recursive, or else the kernel grew too large.
bool isRecursive(const llvm::Function& function);

inline constexpr unsigned kMaxInstructions = 200'000;

}  // namespace rewarp::frontend
