#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "ir/program.h"

namespace llvm {
class LLVMContext;
class Module;
}  // namespace llvm

namespace rewarp::ptx {

/// By symbol: the layouts of a kernel's parameters, or the one of a variable.
using Layouts = std::map<std::string, std::vector<ir::Layout>>;

/// Reads a PTX file as a module that is fit for the importer. Throws if it is malformed; an instruction that is not
/// supported rejects the kernels that reach it.
std::unique_ptr<llvm::Module> readModule(const std::string& path, std::string_view text, llvm::LLVMContext& context,
                                         Layouts& layouts);

/// Gives the imported Program what the importer would take from C++'s types.
void applyLayouts(const Layouts& layouts, ir::Program& program);

}  // namespace rewarp::ptx
