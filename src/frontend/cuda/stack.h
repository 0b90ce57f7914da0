#pragma once

#include <llvm/IR/IRBuilder.h>

/// Each thread of a kernel that recurses or calls `alloca` has a stack: a local variable, and the offset of its first
/// free byte. Functions refer to the two through builtins until they are inlined.
namespace rewarp::frontend {

/// What an A100's memory has room for, with every thread resident. It is no power of two, so that the stacks of a
/// warp's lanes do not meet in one set of a cache.
inline constexpr uint64_t kStackBytes = 200'000;

/// Takes `size` bytes, an i64, and returns their offset, an i32. Traps if there is no room, and so splits the block.
llvm::Value* pushOnStack(llvm::IRBuilder<>& builder, llvm::Value* size, llvm::Align alignment);
/// Gives back everything from `offset` on.
void popStackTo(llvm::IRBuilder<>& builder, llvm::Value* offset);
llvm::Value* stackAddress(llvm::IRBuilder<>& builder, llvm::Value* offset);

/// For a kernel with every call inlined. Moves what `alloca` takes to the stack, and makes the stack if it is used.
void provideStack(llvm::Function& kernel);

}  // namespace rewarp::frontend
