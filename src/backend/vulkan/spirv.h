#pragma once

#include "backend/portable/shader.h"
#include "backend/vulkan/module.h"

namespace rewarp::vulkan {

/// What a device with every optional feature takes.
portable::Target standardTarget();

/// Which of IEEE's guarantees a device can be asked for, for 32 and 64 bits.
struct FloatControls {
  bool keepsSpecialValues[2] = {false, false};
  bool keepsSubnormals[2] = {false, false};
};

/// The entry point is `main`, and the one push constant is the address of the Arguments array.
Words generateSpirv(portable::Shader& shader, const FloatControls& controls);

}  // namespace rewarp::vulkan
