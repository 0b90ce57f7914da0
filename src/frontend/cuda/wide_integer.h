#pragma once

#include <llvm/ADT/SmallVector.h>

#include "ir/builder.h"

namespace rewarp::frontend {

/// The values of Program that stand for one of LLVM.
using Parts = llvm::SmallVector<ir::Value, 2>;

/// Arithmetic on integers of any width, such as `__int128` and the i24 of a bit-field. One is held in i64 limbs, lowest
/// first, with the unused bits zero.
class WideInteger {
 public:
  WideInteger(ir::Builder& builder, unsigned width) : builder_(builder), width_(width) {}

  static size_t limbCount(unsigned width) { return (width + 63) / 64; }

  /// Truncates, or extends with zeros.
  Parts fit(Parts limbs) const;
  Parts signExtend(Parts limbs, unsigned fromWidth) const;

  /// Add, Sub, Mul, And, Or, Xor or a shift.
  Parts binary(ir::Opcode opcode, const Parts& left, const Parts& right) const;
  /// Eq, Ne, or an integer order.
  ir::Value compare(ir::Opcode opcode, Parts left, Parts right) const;
  /// PopCount, LeadingZeros or TrailingZeros.
  Parts count(ir::Opcode opcode, const Parts& limbs) const;

  Parts shiftLeft(const Parts& limbs, uint64_t amount) const;
  Parts shiftRight(Parts limbs, uint64_t amount, bool isSigned = false) const;

 private:
  ir::Value zero() const { return builder_.constant(ir::Type::I64, 0); }
  ir::Value bit(ir::Value condition) const { return builder_.emit(ir::Opcode::ZExt, ir::Type::I64, {condition}); }
  ir::Value funnel(ir::Value high, ir::Value low, uint64_t rightward) const;
  Parts withSignInTopLimb(Parts limbs, unsigned width) const;
  Parts add(const Parts& left, const Parts& right, bool subtracts = false) const;
  Parts multiply(const Parts& left, const Parts& right) const;
  Parts shift(ir::Opcode opcode, Parts limbs, ir::Value amount) const;

  ir::Builder& builder_;
  unsigned width_;
};

}  // namespace rewarp::frontend
