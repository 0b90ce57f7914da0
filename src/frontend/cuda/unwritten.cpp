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
constexpr llvm::StringRef kFill = "rewarp.fill";
/// A larger variable is all but sure to stay in memory, where the interpreter tracks it.
constexpr size_t kMaxScalars = 64;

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
    llvm::StoreInst* store = builder.CreateAlignedStore(callBuiltin(builder, kUndef, scalar.type), address,
                                                        llvm::commonAlignment(variable.getAlign(), scalar.offset));
    store->setMetadata(kFill, llvm::MDNode::get(builder.getContext(), {}));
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

/// The instructions that get `value` itself, however many phis and bitcasts it passes through.
llvm::SmallVector<Instruction*> consumers(Instruction& value) {
  llvm::SmallVector<Instruction*> found;
  llvm::SmallSetVector<Instruction*, 8> copies;
  copies.insert(&value);
  for (size_t i = 0; i < copies.size(); ++i) {
    for (llvm::User* user : copies[i]->users()) {
      auto* instruction = llvm::cast<Instruction>(user);
      if (llvm::isa<llvm::PHINode, llvm::BitCastInst>(instruction)) {
        copies.insert(instruction);
      } else {
        found.push_back(instruction);
      }
    }
  }
  return found;
}

/// Of several, the last in the source: an early one is often guarded by the condition under which it was written.
void locateAt(Instruction& undef, llvm::ArrayRef<Instruction*> reads) {
  if (undef.getDebugLoc()) return;
  for (const Instruction* read : reads) {
    const llvm::DebugLoc& location = read->getDebugLoc();
    if (location && (!undef.getDebugLoc() || location.getLine() > undef.getDebugLoc().getLine())) {
      undef.setDebugLoc(location);
    }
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

/// SROA rewrites the stores to a variable that it splits and keeps in memory, and they lose their tag.
bool isFill(const Instruction& instruction) {
  const auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction);
  if (!store) return false;
  return store->hasMetadata(kFill) ||
         (builtinName(*store->getValueOperand()) == kUndef &&
          llvm::isa<llvm::AllocaInst>(llvm::getUnderlyingObject(store->getPointerOperand())) && !store->getDebugLoc());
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
    if (name != kUndef) continue;
    llvm::SmallVector<Instruction*> reads = consumers(instruction);
    llvm::erase_if(reads, [](const Instruction* read) { return builtinName(*read) != kReadMark; });
    locateAt(instruction, reads);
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
    const llvm::SmallVector<Instruction*> reads = consumers(instruction);
    locateAt(instruction, reads);
    if (llvm::any_of(reads, mergesBits))
      instruction.replaceAllUsesWith(llvm::Constant::getNullValue(instruction.getType()));
  }
}

}  // namespace rewarp::frontend
