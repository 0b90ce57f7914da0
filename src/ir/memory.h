#pragma once

#include "ir/kernel.h"

namespace rewarp::ir {

/// The type that a load, store or read-modify-write moves.
inline Type accessType(const Kernel& kernel, const Op& op) {
  return kernel.typeOf(op.opcode == Opcode::Store ? op.operands[1] : op.result());
}

inline uint32_t accessSize(const Kernel& kernel, const Op& op) { return sizeOf(accessType(kernel, op)); }

/// The integer type that takes 1, 2, 4 or 8 bytes.
constexpr Type integerOfSize(uint32_t size) {
  return size == 1 ? Type::I8 : size == 2 ? Type::I16 : size == 4 ? Type::I32 : Type::I64;
}

/// A load or a store that is neither volatile nor atomic.
inline bool isPlainAccess(const Op& op) {
  return (op.opcode == Opcode::Load || op.opcode == Opcode::Store) && !op.access.isVolatile &&
         op.access.order == Order::None;
}

}  // namespace rewarp::ir
