#pragma once

#include <string_view>

#include "machine/shape.h"
#include "rewarp/compiler.h"

namespace rewarp::catalog {

/// Whether the format is machine code, and not a form of Program. Throws for one that `emit` refuses.
bool isMachineCode(std::string_view format);

/// As rewarp::emit, but it throws. With a `shape`, a shader must fit that GPU's shared memory.
std::string emit(const Program& program, std::string_view format, const EmitOptions& options,
                 const machine::MachineShape* shape);

}  // namespace rewarp::catalog
