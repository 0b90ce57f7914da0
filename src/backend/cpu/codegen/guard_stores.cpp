#include "backend/cpu/codegen/guard_stores.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <algorithm>

namespace rewarp::cpu {
namespace {

/// LLVM 22 folds a truncation into a masked store. If it then finds that the mask has one lane, it stores that lane
/// untruncated, over its neighbours.
bool mayBeTruncated(const llvm::Value* stored) {
  return stored->getType()->isIntOrIntVectorTy() && stored->getType()->getScalarSizeInBits() < 64;
}

/// The same mask, of which LLVM knows nothing.
llvm::Value* hidden(llvm::IRBuilder<>& builder, llvm::Value* mask) {
  constexpr unsigned kFewestInAssembly = 8;
  const unsigned lanes = llvm::cast<llvm::FixedVectorType>(mask->getType())->getNumElements();
  const unsigned padding = std::max(lanes, kFewestInAssembly) - lanes;
  llvm::Value* padded = builder.CreateShuffleVector(mask, llvm::createSequentialMask(0, lanes, padding));
  auto* identity = llvm::FunctionType::get(padded->getType(), {padded->getType()}, false);
  llvm::CallInst* call = builder.CreateCall(llvm::InlineAsm::get(identity, "", "=k,0", false), {padded});
  call->setDoesNotAccessMemory();
  return builder.CreateShuffleVector(call, llvm::createSequentialMask(0, lanes, 0));
}

}  // namespace

void guardStores(llvm::Module& module, const Machine& machine) {
  for (llvm::Function& function : module) {
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      // `*p = c ? v : *p` becomes a masked store unless it is volatile. Without mask registers, that can take ten
      // times as long as the blend.
      if (auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction)) {
        const llvm::Value* stored = store->getValueOperand();
        const bool isBlend = stored->getType()->isVectorTy() && llvm::isa<llvm::SelectInst>(stored);
        if (isBlend && (!machine.hasMaskRegisters || mayBeTruncated(stored))) store->setVolatile(true);
      }
      auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
      if (call == nullptr || call->getIntrinsicID() != llvm::Intrinsic::masked_store) continue;
      if (machine.hasMaskRegisters && mayBeTruncated(call->getArgOperand(0))) {
        llvm::IRBuilder<> builder(call);
        call->setArgOperand(2, hidden(builder, call->getArgOperand(2)));
      }
    }
  }
}

}  // namespace rewarp::cpu
