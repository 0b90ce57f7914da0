#pragma once

#include <span>

namespace llvm {
class Function;
class Module;
}  // namespace llvm

namespace rewarp::frontend {

/// Inlines all that the kernels call, recursively or through pointers too. A call stays if its function is variadic or
/// has no body, if no function fits its pointer, or if the kernel would grow past either limit below.
void inlineCalls(llvm::Module& module, std::span<llvm::Function* const> kernels);

inline constexpr unsigned kMaxInstructions = 200'000;
/// The inliner recurses once for each level.
inline constexpr unsigned kMaxCallDepth = 5000;

}  // namespace rewarp::frontend
