#pragma once

#include <string>

#include "backend/cpu/variant.h"
#include "ir/program.h"

namespace rewarp::cpu {

/// What the compiler makes of one kernel of a program that need not be optimised yet. An empty `options.processor`
/// stands for $REWARP_CPU, if that is set. Throws an Unsupported Error for a kernel with rejections.
std::string emitCode(const ir::Program& program, size_t kernel, const CodeOptions& options);

}  // namespace rewarp::cpu
