#pragma once

#include "backend/simt/gang.h"
#include "backend/simt/shapes.h"

namespace rewarp::cpu {

/// A thread loop runs a gang at a time, and all of lowering and code generation speaks of its values' shapes.
using simt::Gang;
using simt::Shape;
using simt::Shapes;

/// The cost model never runs more threads in a pass, and no loop that adds floats atomically does.
inline constexpr uint32_t kTwoWarps = 64;

}  // namespace rewarp::cpu
