#pragma once

#include "ir/program.h"

namespace rewarp::runtime {

/// Names each of the kernel's rejections at its line.
std::vector<Diagnostic> diagnoseRejections(const ir::Program& program, const ir::Kernel& kernel, Severity severity);

/// Throws an Unsupported Error with those, if there are any.
void throwIfRejected(const ir::Program& program, const ir::Kernel& kernel);

}  // namespace rewarp::runtime
