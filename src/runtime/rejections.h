#pragma once

#include "ir/program.h"

namespace rewarp::runtime {

/// Throws an Unsupported Error that names each of the kernel's rejections at its line, if it has any.
void throwIfRejected(const ir::Program& program, const ir::Kernel& kernel);

}  // namespace rewarp::runtime
