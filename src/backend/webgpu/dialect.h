#pragma once

#include <string>

#include "backend/portable/shader.h"

namespace rewarp::webgpu {

/// Standard WGSL. Only a kernel with doubles needs more: wgpu's f64 and u64.
portable::Target standardTarget();

/// The entry point is `main`. Each of the shader's Buffer and Arguments arrays has its number as its binding.
std::string print(portable::Shader& shader);

}  // namespace rewarp::webgpu
