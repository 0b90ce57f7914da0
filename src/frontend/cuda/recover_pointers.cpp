#include "frontend/cuda/recover_pointers.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/ValueHandle.h>

#include "frontend/cuda/builtins.h"

namespace rewarp::frontend {
namespace {

using ir::Opcode;
using llvm::Instruction;
using llvm::Value;

/// For one kind of address, which `toInteger` makes and `toPointer` takes.
class Recovery {
 public:
  Recovery(Opcode toInteger, Opcode toPointer) : toInteger_(toInteger), toPointer_(toPointer) {}

  bool run(llvm::Function& function) {
    std::vector<Instruction*> conversions;
    for (Instruction& instruction : llvm::instructions(function)) {
      if (isOrigin(instruction)) dependents_.insert(&instruction);
      if (builtinOpcode(instruction) == toPointer_ && instruction.getType()->isPointerTy()) {
        conversions.push_back(&instruction);
      }
    }
    if (conversions.empty()) return false;
    findAddresses();

    // One conversion may be replaced by another.
    std::vector<std::pair<Instruction*, llvm::WeakTrackingVH>> replacements;
    for (Instruction* conversion : conversions) {
      Value* address = conversion->getOperand(0);
      if (addresses_.contains(address)) replacements.emplace_back(conversion, pointerFor(address));
    }
    for (const auto& [conversion, pointer] : replacements) {
      conversion->replaceAllUsesWith(pointer);
      conversion->eraseFromParent();
    }
    return !replacements.empty();
  }

 private:
  bool isOrigin(const Instruction& instruction) const {
    if (llvm::isa<llvm::PtrToIntInst>(instruction)) {
      return toInteger_ == Opcode::Bitcast && instruction.getOperand(0)->getType()->getPointerAddressSpace() == 0;
    }
    return builtinOpcode(instruction) == toInteger_ && instruction.getOperand(0)->getType()->isPointerTy();
  }

  /// Whether it is an address, supposing that those in `addresses_` are. An offset may depend on no pointer.
  bool isAddress(const Instruction& instruction) const {
    const auto holds = [&](const Value* operand) { return addresses_.contains(operand); };
    const auto moves = [&](unsigned base) {
      return holds(instruction.getOperand(base)) && !dependents_.contains(instruction.getOperand(1 - base));
    };
    const unsigned leastWidth = toInteger_ == Opcode::Bitcast ? 64 : 32;
    if (!instruction.getType()->isIntegerTy() || instruction.getType()->getIntegerBitWidth() < leastWidth) return false;
    switch (instruction.getOpcode()) {
      case Instruction::Add: return moves(0) || moves(1);
      case Instruction::Sub: return moves(0);
      case Instruction::Select: return holds(instruction.getOperand(1)) && holds(instruction.getOperand(2));
      case Instruction::PHI:
      case Instruction::ZExt:
      case Instruction::Trunc: return llvm::all_of(instruction.operands(), holds);
      default: return isOrigin(instruction);
    }
  }

  void findAddresses() {
    for (size_t i = 0; i < dependents_.size(); ++i) {
      for (llvm::User* user : dependents_[i]->users()) {
        if (llvm::isa<llvm::BinaryOperator, llvm::CastInst, llvm::PHINode, llvm::SelectInst>(user))
          dependents_.insert(user);
      }
    }
    addresses_.insert_range(dependents_);
    for (std::vector<Value*> pending(dependents_.begin(), dependents_.end()); !pending.empty();) {
      auto* instruction = llvm::cast<Instruction>(pending.back());
      pending.pop_back();
      if (isAddress(*instruction) || !addresses_.erase(instruction)) continue;
      llvm::append_range(pending, instruction->users());
    }
  }

  Value* pointerFor(Value* address) {
    if (Value* known = pointers_.lookup(address)) return known;
    auto* instruction = llvm::cast<Instruction>(address);
    llvm::IRBuilder<> builder(instruction);
    if (auto* phi = llvm::dyn_cast<llvm::PHINode>(instruction)) {
      llvm::PHINode* pointer = builder.CreatePHI(builder.getPtrTy(), phi->getNumIncomingValues());
      pointers_[address] = pointer;
      for (const auto& [value, block] : llvm::zip(phi->incoming_values(), phi->blocks())) {
        pointer->addIncoming(pointerFor(value), block);
      }
      return pointer;
    }
    Value* pointer = derive(builder, *instruction);
    // The way round a loop may have come by here already.
    return pointers_.try_emplace(address, pointer).first->second;
  }

  Value* derive(llvm::IRBuilder<>& builder, Instruction& instruction) {
    Value* first = instruction.getOperand(0);
    if (isOrigin(instruction)) return first;
    if (instruction.isCast()) return pointerFor(first);
    if (llvm::isa<llvm::SelectInst>(instruction)) {
      Value* ifTrue = pointerFor(instruction.getOperand(1));
      return builder.CreateSelect(first, ifTrue, pointerFor(instruction.getOperand(2)));
    }
    const unsigned base = addresses_.contains(first) ? 0 : 1;
    Value* pointer = pointerFor(instruction.getOperand(base));
    Value* offset = builder.CreateSExtOrTrunc(instruction.getOperand(1 - base), builder.getInt64Ty());
    return builder.CreatePtrAdd(pointer,
                                instruction.getOpcode() == Instruction::Sub ? builder.CreateNeg(offset) : offset);
  }

  Opcode toInteger_;
  Opcode toPointer_;
  llvm::SetVector<Value*> dependents_;
  llvm::DenseSet<const Value*> addresses_;
  llvm::DenseMap<Value*, Value*> pointers_;
};

}  // namespace

bool recoverPointers(llvm::Function& function) {
  const bool inShared = Recovery(Opcode::SharedOffset, Opcode::SharedPointer).run(function);
  return Recovery(Opcode::Bitcast, Opcode::Bitcast).run(function) || inShared;
}

}  // namespace rewarp::frontend
