#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/program.h"

namespace llvm {
class Function;
class LLVMContext;
class Module;
}  // namespace llvm

/// From Clang's bitcode to a Program.
namespace rewarp::frontend {

using Modules = std::vector<std::unique_ptr<llvm::Module>>;

std::unique_ptr<llvm::Module> readBitcode(std::string_view bitcode, llvm::LLVMContext& context);

/// Throws a BadInput Error if two define one symbol.
std::unique_ptr<llvm::Module> link(Modules modules);

/// Flattens the kernels and imports them. Locations are in `sources` where they can be.
ir::Program toProgram(llvm::Module& module, const std::vector<llvm::Function*>& kernels,
                      std::span<const std::string> sources);

}  // namespace rewarp::frontend
