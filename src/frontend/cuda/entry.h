#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "frontend/cuda/compile.h"
#include "support/diagnostic.h"

namespace llvm {
class Function;
class Module;
}  // namespace llvm

/// From the name that a user gives to the kernel that is meant.
namespace rewarp::frontend {

/// A function's name as a user writes it, such as "nn::softmax<float, 4>".
std::string sourceName(const llvm::Function& function);

/// Throws unless `entry` is empty, a name or a template-id. One that passes cannot end the expression that holds it.
void checkEntry(std::string_view entry);

inline bool isTemplateId(std::string_view entry) { return entry.find('<') != std::string_view::npos; }
std::string withoutArguments(std::string_view entry);

/// Whether `name` is `qualified`, less any of its outer namespaces.
bool isNamed(std::string_view qualified, std::string_view name);

/// Source text that instantiates a template-id, and leaves its address where selectKernels looks.
std::string instantiationOf(std::string_view entry);

/// Words Clang's objections to that text for a user who has never seen it.
Error instantiationError(std::string_view entry, std::vector<Diagnostic> problems);

/// The kernel that the entry names, or all of them if there is no entry.
std::vector<llvm::Function*> selectKernels(llvm::Module& module, const CudaOptions& options);

}  // namespace rewarp::frontend
