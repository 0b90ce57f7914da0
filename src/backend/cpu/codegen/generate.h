#pragma once

#include <string>

#include "backend/cpu/variant.h"
#include "ir/program.h"

namespace rewarp::cpu {

/// Compiles one kernel, and returns the contents of the output file.
std::string generate(ir::Program program, size_t kernel, const CodeOptions& options);

}  // namespace rewarp::cpu
