#pragma once

#include "backend/portable/shader.h"

namespace rewarp::ascendc::simt {

/// As portable::lower, but it keeps what the 950 has: pointers into any space, warp ops, CUDA's atomics, `trap`, minima
/// of floats, saturating conversions and those between f16 and f32. Pointers are indexed as pointers.h says.
portable::Shader lower(const ir::Program& program, const portable::Variant& variant);

}  // namespace rewarp::ascendc::simt
