#pragma once

#include <llvm/ADT/DenseMap.h>

#include "backend/cpu/codegen/function.h"
#include "backend/cpu/lower/gang.h"

namespace rewarp::cpu {

/// Which lanes are active, as a mask for each vector. It is empty when all are, which is then known at compile time.
using Mask = Values;

/// A lane of the gang: `first`, plus an i32 that keeps it in the same span.
struct Lane {
  unsigned first = 0;
  llvm::Value* offset = nullptr;
};

/// The values of one gang, each held as its shape allows: a scalar for each span, a vector for each run of lanes, or,
/// when it is linear or a predicate, not at all, since its users want different parts of it.
class Lanes {
 public:
  /// `firstThread` is the linear index of lane 0.
  Lanes(Function& f, const Shapes& shapes, llvm::Value* firstThread)
      : f(f), shapes(shapes), gang(shapes.gang()), firstThread_(firstThread) {}

  Function& f;
  const Shapes& shapes;
  const Gang gang;

  /// For a value that is scalar, linear or evenly spaced.
  llvm::Value* scalar(ir::Value value, Lane lane = {});
  /// For any value. An i1 comes as a mask.
  llvm::Value* vector(ir::Value value, unsigned index);
  Values vectors(ir::Value value);
  /// The pieces that `receiver` would hold if it were `value`.
  Values piecesFor(ir::Value receiver, ir::Value value);

  void compute(const ir::Op& pure);
  void define(ir::Value value, const Values& pieces);
  const Variables& homeOf(ir::Value value);

  llvm::FixedVectorType* vectorType(ir::Type type);
  /// `first`, `first + step` and so on.
  llvm::Value* sequence(llvm::Type* integer, int64_t first, int64_t step = 1);

  /// Between masks and vectors of i1. Without mask registers, a mask is a vector of i32 with all bits set or none.
  llvm::Value* toCondition(llvm::Value* mask);
  llvm::Value* toMask(llvm::Value* condition);
  Mask explicitMask(const Mask& mask);
  /// The lanes of `mask` in which `condition` has this truth.
  Mask where(const Mask& mask, ir::Value condition, bool truth);
  llvm::Value* any(const Mask& mask);
  llvm::Value* all(const Mask& mask);
  /// An integer of at least 64 bits, with a bit for each active lane.
  llvm::Value* bits(const Mask& mask);
  /// The number of the lowest bit that is set, as an i64.
  llvm::Value* lowestOf(llvm::Value* bits);

  /// Stores vectors in a lane buffer, and loads them from one.
  llvm::Value* spill(const Values& vectors, unsigned buffer);
  Values reload(ir::Type type, unsigned buffer);

  /// Runs `body` on the op's operands, one active lane after another, and gathers its results if the op has one.
  Values forEachLane(const Mask& mask, const ir::Op& op, llvm::function_ref<llvm::Value*(const Values&)> body);

 private:
  llvm::Value* computeScalar(const ir::Op& op, Lane lane);
  llvm::Value* computeVector(const ir::Op& op, unsigned index);
  llvm::Value* remember(ir::Value value, int part, llvm::function_ref<llvm::Value*()> make);

  llvm::Value* firstThread_;
  llvm::BasicBlock* rememberedIn_ = nullptr;
  llvm::DenseMap<std::pair<uint32_t, int>, llvm::Value*> remembered_;
};

}  // namespace rewarp::cpu
