#pragma once

#include <span>
#include <string>

#include "ir/program.h"

namespace llvm {
class Function;
class Module;
}  // namespace llvm

namespace rewarp::frontend {

/// Makes a Program of flattened kernels. Locations are in `sources` where they can be.
ir::Program importProgram(const llvm::Module& module, std::span<llvm::Function* const> kernels,
                          std::span<const std::string> sources);

}  // namespace rewarp::frontend
