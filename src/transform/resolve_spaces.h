#pragma once

#include "ir/kernel.h"

namespace rewarp::transform {

/// Answers `is_shared` and `is_local` where provenance can, and turns `shared_pointer(shared_offset(p) + n)` into
/// `ptradd p, n`. Code that passes 32-bit addresses to inline PTX then has the accesses of code that uses pointers.
bool resolveSpaces(ir::Kernel& kernel);

}  // namespace rewarp::transform
