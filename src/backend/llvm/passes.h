#pragma once

#include <llvm/Support/CodeGen.h>

#include <string>

namespace llvm {
class Module;
class TargetMachine;
}  // namespace llvm

namespace rewarp {

/// `pipeline` is written as for `opt -passes`.
void runPasses(llvm::Module& module, llvm::TargetMachine& machine, const char* pipeline);

/// Assembly, or an object file.
std::string emitFile(llvm::Module& module, llvm::TargetMachine& machine, llvm::CodeGenFileType type);

}  // namespace rewarp
