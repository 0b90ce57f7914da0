#pragma once

namespace llvm {
class Function;
class Module;
}  // namespace llvm

namespace rewarp::ptx {

/// Turns each `asm` that is not empty into a call of a new function that does the same. One that is malformed or
/// unsupported rejects the kernels that reach it, since nvcc too reads only those that are not optimised away.
void lowerInlineAsm(llvm::Module& module);

/// The carry flag, and registers that one `asm` declares for others, outlive a function. Once everything is inlined,
/// this makes them locals of the kernel. Returns whether there are any.
bool placeThreadState(llvm::Function& kernel);

}  // namespace rewarp::ptx
