#pragma once

#include "ir/kernel.h"

namespace rewarp::simt {

struct HalfSupport {
  bool convertsHalves = false;  ///< There are instructions between f16 and f32.
  bool prefersFloats = false;   ///< Doubles are slow or missing, so f16 does without them.
};

/// Does 16-bit float arithmetic in a wider type, with the same results. Afterwards f16 and bf16 values are only moved
/// about, and converted to and from f32 where the machine has instructions for that.
void widenHalves(ir::Kernel& kernel, HalfSupport machine);

}  // namespace rewarp::simt
