#pragma once

#include <llvm/ADT/ArrayRef.h>

#include "frontend/cuda/wide_integer.h"

namespace llvm {
class Instruction;
}

namespace rewarp::frontend {

/// One of the scalars into which a value of LLVM is taken apart.
struct Piece {
  ir::Type type;
  unsigned width;   ///< Less than the type's for the top limb of a wide integer.
  uint64_t offset;  ///< In memory.
};

/// One element of the result of an operator, a comparison, a conversion or a pure intrinsic, from those of its
/// operands. Throws Inexpressible for any other instruction.
Parts compute(ir::Builder& builder, const llvm::Instruction& instruction, llvm::ArrayRef<Parts> operands);

Parts select(ir::Builder& builder, ir::Value condition, const Parts& ifTrue, const Parts& ifFalse);

/// The same bits, cut into other pieces.
Parts reinterpret(ir::Builder& builder, const Parts& parts, llvm::ArrayRef<Piece> from, llvm::ArrayRef<Piece> to);

/// Bitcasts, truncates or extends, as the two types need.
ir::Value resize(ir::Builder& builder, ir::Value value, ir::Type type, bool isSigned = false);

}  // namespace rewarp::frontend
