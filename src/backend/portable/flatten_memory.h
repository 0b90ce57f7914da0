#pragma once

#include "backend/portable/shader.h"

namespace rewarp::portable {

/// Whether C with address spaces can spell the kernel's pointers: each is in one space, and none into a variable is
/// stored, looked at as a number, or used for what its space lacks.
bool pointersKeepTheirSpaces(const ir::Kernel& kernel);

/// Turns variables, and with Buffers all memory, into arrays of words. A pointer becomes a number whose high half names
/// the space or the buffer, and an access that may go to several arrays tests it.
void flattenMemory(Shader& shader, const ir::Program& program, const Target& target, const Variant& variant);

}  // namespace rewarp::portable
