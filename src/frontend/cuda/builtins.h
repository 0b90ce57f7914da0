#pragma once

#include <llvm/IR/IRBuilder.h>

#include <optional>

#include "ir/opcode.h"

/// A builtin is an undefined function named `__rewarp_NAME`. The CUDA headers call one for each op of Program that C++
/// cannot spell, and the front end's passes use others as markers.
namespace rewarp::frontend {

/// Finds the builtins among a module's declarations, and tells LLVM which are pure.
void recogniseBuiltins(llvm::Module& module);

/// The NAME of the builtin that `value` calls; empty if it is anything else.
llvm::StringRef builtinName(const llvm::Value& value);

/// The op that `value` stands for, if it calls a builtin that has an op's name.
std::optional<ir::Opcode> builtinOpcode(const llvm::Value& value);

llvm::CallInst* callBuiltin(llvm::IRBuilderBase& builder, llvm::StringRef name, llvm::Type* result,
                            llvm::ArrayRef<llvm::Value*> arguments = {});

/// The type of Program that is the same as `type`, if there is one.
std::optional<ir::Type> scalarType(const llvm::Type* type);

/// Turns into builtins the instructions that LLVM leaves undefined for some operands and a GPU does not: shifts,
/// divisions and conversions to integers. LLVM would fold those cases, and all that depends on them, to poison.
void defineArithmetic(llvm::Function& function);

/// The result of a pure builtin whose arguments are constants; otherwise null.
llvm::Constant* foldBuiltin(const llvm::Instruction& instruction);

}  // namespace rewarp::frontend
