#pragma once

#include "backend/portable/shader.h"
#include "ir/builder.h"

namespace rewarp::portable {

/// Appends what a load, store or atomic does to the words of `array`, at an i32 offset in bytes, and notes in the array
/// how it is used. `number` is its place in Shader::arrays. Returns the op's result.
ir::Value accessWords(ir::Builder& b, const ir::Op& op, Array& array, size_t number, ir::Value offset);

ir::Value loadWords(ir::Builder& b, ir::Type type, ir::Access access, Array& array, size_t number, ir::Value offset);

}  // namespace rewarp::portable
