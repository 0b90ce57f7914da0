#pragma once

#include <string>
#include <vector>

#include "frontend/cuda/compile.h"

namespace rewarp::frontend {

struct KernelTemplate {
  std::string name;  ///< With its namespaces.
  bool isInstantiated = false;
};

/// Templates leave no trace in LLVM IR, so this reads Clang's syntax tree.
std::vector<KernelTemplate> findKernelTemplates(const std::string& source, const CudaOptions& options);

}  // namespace rewarp::frontend
