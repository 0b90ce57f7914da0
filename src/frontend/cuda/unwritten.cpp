#include "frontend/cuda/unwritten.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>

#include "frontend/cuda/builtins.h"
#include "frontend/cuda/memory_intrinsics.h"

namespace rewarp::frontend {
namespace {

using llvm::Instruction;

constexpr llvm::StringRef kUndef = "undef";
constexpr llvm::StringRef kReadMark = "read_variable";
/// A larger variable is all but sure to stay in memory, where the interpreter tracks it.
constexpr size_t kMaxScalars = 64;
/// Telling the reads of one variable apart costs a copy of its phis for each.
constexpr size_t kMaxDistinctReads = 8;

bool isInitialisedAt(const llvm::AllocaInst& variable, Instruction& declaration) {
  for (Instruction* next = &declaration; next; next = next->getNextNode()) {
    if (!llvm::is_contained(next->operands(), &variable)) continue;
    const auto* store = llvm::dyn_cast<llvm::StoreInst>(next);
    return store && store->getValueOperand()->getType() == variable.getAllocatedType();
  }
  return false;
}

bool fillWithUndef(llvm::AllocaInst& variable, Instruction& declaration) {
  const auto scalars = scalarsOf(variable.getAllocatedType(), variable.getDataLayout(), kMaxScalars);
  if (!scalars || isInitialisedAt(variable, declaration)) return false;

  llvm::IRBuilder<> builder(&declaration);
  builder.SetCurrentDebugLocation({});
  for (const Scalar& scalar : *scalars) {
    if (scalar.mayBePadding) continue;
    llvm::Value* address = builder.CreatePtrAdd(&variable, builder.getInt64(scalar.offset));
    builder.CreateAlignedStore(callBuiltin(builder, kUndef, scalar.type), address,
                               llvm::commonAlignment(variable.getAlign(), scalar.offset));
  }
  return true;
}

void markRead(llvm::LoadInst& load) {
  llvm::IRBuilder<> builder(load.getNextNode());
  builder.SetCurrentDebugLocation(load.getDebugLoc());
  llvm::CallInst* mark = callBuiltin(builder, kReadMark, load.getType(), &load);
  mark->setDoesNotAccessMemory();
  mark->addFnAttr(llvm::Attribute::WillReturn);
  load.replaceUsesWithIf(mark, [&](llvm::Use& use) { return use.getUser() != mark; });
}

/// Where an opaque value goes unchanged.
struct Flow {
  explicit Flow(Instruction& undef) {
    carriers.insert(&undef);
    for (size_t i = 0; i < carriers.size(); ++i) {
      for (llvm::User* user : carriers[i]->users()) {
        auto* instruction = llvm::cast<Instruction>(user);
        if (llvm::isa<llvm::PHINode, llvm::BitCastInst>(instruction)) {
          carriers.insert(instruction);
        } else {
          consumers.push_back(instruction);
        }
      }
    }
  }

  using Copies = llvm::DenseMap<llvm::Value*, Instruction*>;

  /// The same as `value`, but for having an opaque value of its own.
  llvm::Value* copy(llvm::Value* value, Copies& copies) const {
    auto* carrier = llvm::dyn_cast<Instruction>(value);
    if (!carriers.contains(carrier)) return value;
    if (Instruction* known = copies.lookup(carrier)) return known;
    Instruction* clone = copies[carrier] = carrier->clone();
    clone->insertBefore(carrier->getIterator());
    for (llvm::Use& operand : clone->operands()) operand = copy(operand, copies);
    return clone;
  }

  llvm::SmallSetVector<Instruction*, 8> carriers;
  llvm::SmallVector<Instruction*> consumers;
};

void locateAtReads(Instruction& undef) {
  const Flow flow(undef);
  size_t count = 0;
  for (Instruction* read : flow.consumers) {
    if (builtinName(*read) != kReadMark || count == kMaxDistinctReads) continue;
    Instruction* located = &undef;
    if (count++ > 0) {
      Flow::Copies copies;
      read->setOperand(0, flow.copy(read->getOperand(0), copies));
      located = copies[&undef];
    }
    located->setDebugLoc(read->getDebugLoc());
  }
}

void dropRead(Instruction& mark) {
  mark.replaceAllUsesWith(mark.getOperand(0));
  mark.eraseFromParent();
}

/// The masking with which Clang writes a bit-field, and SROA a part of a wider scalar.
bool mergesBits(const Instruction* instruction) {
  return instruction->getName().starts_with("bf.") || instruction->getName().contains("insert.");
}

bool isFill(const Instruction& instruction) {
  const auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction);
  return store && builtinName(*store->getValueOperand()) == kUndef &&
         llvm::isa<llvm::AllocaInst>(llvm::getUnderlyingObject(store->getPointerOperand()));
}

}  // namespace

void markUnwritten(llvm::Function& function) {
  llvm::SmallPtrSet<const llvm::Value*, 16> filled;
  for (Instruction& instruction : function.getEntryBlock()) {
    auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
    if (!variable) continue;
    for (llvm::DbgVariableRecord* declaration : llvm::findDVRDeclares(variable)) {
      if (!declaration->getVariable()->isParameter() &&
          fillWithUndef(*variable, *declaration->getMarker()->MarkedInstr)) {
        filled.insert(variable);
      }
    }
  }
  for (Instruction& instruction : llvm::instructions(function)) {
    auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
    if (load && scalarType(load->getType()) && filled.contains(llvm::getUnderlyingObject(load->getPointerOperand()))) {
      markRead(*load);
    }
  }
}

void locateUnwritten(llvm::Function& function) {
  llvm::SmallVector<Instruction*> promoted;
  for (Instruction& instruction : llvm::instructions(function)) {
    const llvm::StringRef name = builtinName(instruction);
    if (name == kReadMark && !llvm::isa<llvm::LoadInst>(instruction.getOperand(0))) promoted.push_back(&instruction);
    if (name == kUndef && !instruction.getDebugLoc()) locateAtReads(instruction);
  }
  for (Instruction* mark : promoted) dropRead(*mark);
}

void settleUnwritten(llvm::Function& function) {
  for (Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    if (builtinName(instruction) == kReadMark) {
      dropRead(instruction);
    } else if (isFill(instruction)) {
      instruction.eraseFromParent();
    }
  }
  for (Instruction& instruction : llvm::instructions(function)) {
    if (builtinName(instruction) != kUndef) continue;
    const Flow flow(instruction);
    // A read through a reference has no mark, and is next to its use.
    for (const Instruction* use : flow.consumers) {
      if (!instruction.getDebugLoc()) instruction.setDebugLoc(use->getDebugLoc());
    }
    if (llvm::any_of(flow.consumers, mergesBits)) {
      instruction.replaceAllUsesWith(llvm::Constant::getNullValue(instruction.getType()));
    }
  }
}

}  // namespace rewarp::frontend
