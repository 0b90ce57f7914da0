#pragma once

#include <string>

#include "backend/cpu/variant.h"
#include "ir/program.h"

namespace llvm {
class Module;
class TargetMachine;
}  // namespace llvm

namespace rewarp::cpu {

/// Compiles one kernel, and returns the contents of the output file. With a `suffix` for its symbols, a shared
/// object is left an object file, to be linked with others.
std::string generate(ir::Program program, size_t kernel, const CodeOptions& options, const std::string& suffix = {});

std::string emitObject(llvm::Module& module, llvm::TargetMachine& machine);

}  // namespace rewarp::cpu
