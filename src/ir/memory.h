#pragma once

#include "ir/kernel.h"

namespace rewarp::ir {

/// The type that a load, store or read-modify-write moves.
inline Type accessType(const Kernel& kernel, const Op& op) {
  return kernel.typeOf(op.opcode == Opcode::Store ? op.operands[1] : op.result());
}

inline uint32_t accessSize(const Kernel& kernel, const Op& op) { return sizeOf(accessType(kernel, op)); }

/// A load or a store that is neither volatile nor atomic.
inline bool isPlainAccess(const Op& op) {
  return (op.opcode == Opcode::Load || op.opcode == Opcode::Store) && !op.access.isVolatile &&
         op.access.order == Order::None;
}

}  // namespace rewarp::ir
