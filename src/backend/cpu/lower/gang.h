#pragma once

#include "backend/simt/gang.h"
#include "backend/simt/shapes.h"

namespace rewarp::cpu {

/// A thread loop runs a gang at a time, and all of lowering and code generation speaks of its values' shapes.
using simt::Gang;
using simt::Shape;
using simt::Shapes;

/// No loop that adds floats atomically runs more threads in a pass.
inline constexpr uint32_t kTwoWarps = 64;

}  // namespace rewarp::cpu
