#pragma once

#include <cstdint>

#include "ir/opcode.h"

namespace rewarp::ir {

/// A named barrier's number is taken modulo this. PTX has the first 16, and tiles of several warps use the others.
inline constexpr uint32_t kNamedBarriers = 64;

/// These count whole warps: a warp arrives once all of its threads that have not exited are there.
constexpr bool isNamedBarrier(Opcode opcode) { return opcode == Opcode::NamedBarrier || opcode == Opcode::NamedArrive; }

}  // namespace rewarp::ir
