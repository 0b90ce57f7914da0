#include "frontend/cuda/simplify.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/InstructionSimplify.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PassInstrumentation.h>
#include <llvm/Transforms/Scalar/SROA.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

#include "frontend/cuda/builtins.h"
#include "frontend/cuda/memory_intrinsics.h"
#include "frontend/cuda/unwritten.h"

namespace rewarp::frontend {
namespace {

using llvm::Function;
using llvm::Instruction;

constexpr llvm::StringRef kPin = "pin_variable";

/// SROA deletes an access at a constant offset outside its variable, which is a fault to report. Passing the address to
/// a call keeps the variable in memory.
void pinOverrunLocals(Function& function) {
  const llvm::DataLayout& layout = function.getDataLayout();
  for (Instruction& instruction : llvm::instructions(function)) {
    llvm::Value* address = llvm::getLoadStorePointerOperand(&instruction);
    llvm::APInt offset(64, 0);
    if (address) address = address->stripAndAccumulateConstantOffsets(layout, offset, true);
    auto* local = llvm::dyn_cast_if_present<llvm::AllocaInst>(address);
    const std::optional<llvm::TypeSize> size = local ? local->getAllocationSize(layout) : std::nullopt;
    if (!size || offset.ult(size->getFixedValue())) continue;
    if (llvm::any_of(local->users(), [](const llvm::User* user) { return builtinName(*user) == kPin; })) continue;
    llvm::IRBuilder<> builder(&instruction);
    callBuiltin(builder, kPin, builder.getVoidTy(), local);
  }
}

void promoteLocals(Function& function) {
  pinOverrunLocals(function);
  llvm::FunctionAnalysisManager analyses;
  analyses.registerPass([] { return llvm::PassInstrumentationAnalysis(); });
  analyses.registerPass([] { return llvm::DominatorTreeAnalysis(); });
  analyses.registerPass([] { return llvm::AssumptionAnalysis(); });
  analyses.registerPass([] { return llvm::TargetIRAnalysis(); });
  llvm::SROAPass(llvm::SROAOptions::ModifyCFG).run(function, analyses);
}

void foldConstants(Function& function) {
  const llvm::SimplifyQuery query(function.getDataLayout());
  for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal<Function*>(&function)) {
    for (Instruction& instruction : *block) {
      if (instruction.use_empty()) continue;
      llvm::Value* simpler = foldBuiltin(instruction);
      if (!simpler) simpler = llvm::simplifyInstruction(&instruction, query);
      if (simpler) instruction.replaceAllUsesWith(simpler);
    }
  }
  for (llvm::BasicBlock& block : function) llvm::ConstantFoldTerminator(&block);
  llvm::EliminateUnreachableBlocks(function);
}

}  // namespace

void removeDeadCode(Function& function) {
  llvm::SetVector<const Instruction*> live;
  for (const Instruction& instruction : llvm::instructions(function)) {
    const bool isDropped =
        llvm::wouldInstructionBeTriviallyDead(&instruction) || llvm::isa<llvm::AssumeInst>(instruction);
    if (!isDropped) live.insert(&instruction);
  }
  for (size_t i = 0; i < live.size(); ++i) {
    for (const llvm::Value* operand : live[i]->operands()) {
      if (const auto* definition = llvm::dyn_cast<Instruction>(operand)) live.insert(definition);
    }
  }
  for (Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    if (live.contains(&instruction)) continue;
    if (!instruction.use_empty()) instruction.replaceAllUsesWith(llvm::PoisonValue::get(instruction.getType()));
    instruction.eraseFromParent();
  }
}

// Each step may enable the others. SROA rewrites some functions for ever, so progress is measured by size.
void simplify(Function& function) {
  for (unsigned smallest = UINT_MAX;;) {
    forwardReadOnlyCopies(function);
    promoteLocals(function);
    locateUnwritten(function);
    foldConstants(function);
    removeDeadCode(function);
    const unsigned size = function.getInstructionCount();
    if (size >= std::exchange(smallest, size)) return;
  }
}

void unpinLocals(Function& function) {
  for (Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    if (builtinName(instruction) == kPin) instruction.eraseFromParent();
  }
}

}  // namespace rewarp::frontend
