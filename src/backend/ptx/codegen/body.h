#pragma once

#include "backend/ptx/codegen/unit.h"

namespace rewarp::nvptx {

/// Writes a kernel's ops at the unit's place.
class Body {
 public:
  Body(Unit& unit, const ir::Kernel& kernel, const Selection& selection)
      : unit(unit), b(unit.b), kernel(kernel), selection(selection), values_(kernel.valueCount()) {}

  Unit& unit;
  llvm::IRBuilder<>& b;
  const ir::Kernel& kernel;
  const Selection& selection;

  /// Leaves the unit where a thread that exits goes.
  void emit(llvm::ArrayRef<llvm::Value*> arguments);

  llvm::Value*& operator[](ir::Value value) { return values_[value.index]; }
  llvm::Type* typeOf(ir::Value value) const { return unit.typeOf(kernel.typeOf(value)); }

 private:
  /// Where a jump goes, and what takes its operands.
  struct Label {
    llvm::BasicBlock* block = nullptr;
    std::vector<llvm::PHINode*> phis;
  };

  void emit(const ir::Region& region);
  void emitConstruct(ir::OpId id);
  void emitOp(ir::OpId id);
  llvm::Value* emitLeaf(const ir::Op& op);
  void emitCall(const ir::Op& op);
  Label makeLabel(const std::vector<ir::Value>& receivers);
  void jump(const Label& label, const std::vector<ir::Value>& operands);

  std::vector<llvm::Value*> values_;
  std::vector<llvm::Value*> variables_;
  std::unordered_map<ir::OpId, Label> ends_, heads_;
  llvm::BasicBlock* exit_ = nullptr;
};

/// A pure op that has operands.
llvm::Value* emitArithmetic(Body& body, const ir::Op& op);
/// An op that reads or writes memory, or a fence.
void emitAccess(Body& body, ir::OpId id);
/// A barrier or a warp op.
void emitCollective(Body& body, ir::OpId id);

}  // namespace rewarp::nvptx
