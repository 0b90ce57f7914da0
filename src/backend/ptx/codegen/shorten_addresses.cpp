#include "backend/ptx/codegen/shorten_addresses.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Operator.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/NVPTXAddrSpace.h>

namespace rewarp::nvptx {
namespace {

using llvm::Value;

/// A variable or a parameter, plus multiples of some values, plus a constant.
struct Sum {
  explicit Sum(Value* pointer, const llvm::DataLayout& layout) : root(pointer) {
    std::vector<llvm::GEPOperator*> steps;
    while (auto* step = llvm::dyn_cast<llvm::GEPOperator>(root)) root = steps.emplace_back(step)->getPointerOperand();
    for (const llvm::GEPOperator* step : llvm::reverse(steps)) step->collectOffset(layout, 64, terms, constant);
  }

  Value* root;
  llvm::SmallMapVector<Value*, llvm::APInt, 4> terms;  ///< The outermost first, so that loops share the first sums.
  llvm::APInt constant{64, 0};
};

Value* rebuildShared(llvm::IRBuilder<>& b, const Sum& sum) {
  Value* address = b.CreatePtrToInt(sum.root, b.getInt32Ty());
  for (const auto& [value, factor] : sum.terms) {
    address = b.CreateAdd(address, b.CreateMul(b.CreateSExtOrTrunc(value, b.getInt32Ty()), b.getInt(factor.trunc(32))));
  }
  return b.CreateIntToPtr(b.CreateZExt(address, b.getInt64Ty()), sum.root->getType());
}

/// The indices are summed and then scaled, which ptxas joins with the last addition.
Value* rebuildGlobal(llvm::IRBuilder<>& b, const Sum& sum) {
  using namespace llvm::PatternMatch;
  std::vector<std::pair<Value*, llvm::APInt>> terms(sum.terms.begin(), sum.terms.end());
  unsigned shift = 63;
  for (auto& [value, factor] : terms) {
    Value* index = nullptr;
    const llvm::APInt* amount = nullptr;
    if (value->getType()->isIntegerTy(64) && match(value, m_Shl(m_Value(index), m_APInt(amount)))) {
      value = index;
      factor <<= *amount;
    }
    shift = std::min(shift, factor.countr_zero());
  }
  Value* index = b.getInt64(0);
  for (const auto& [value, factor] : terms) {
    index = b.CreateAdd(index, b.CreateMul(b.CreateSExt(value, b.getInt64Ty()), b.getInt(factor.ashr(shift))));
  }
  return b.CreatePtrAdd(sum.root, b.CreateShl(index, shift));
}

}  // namespace

void shortenAddresses(llvm::Function& function) {
  for (llvm::Instruction& access : llvm::instructions(function)) {
    if (!access.mayReadOrWriteMemory()) continue;
    for (llvm::Use& use : access.operands()) {
      if (!llvm::isa<llvm::GetElementPtrInst>(use)) continue;
      const Sum sum(use, function.getDataLayout());
      const unsigned space = use->getType()->getPointerAddressSpace();
      const bool isShared = space == llvm::NVPTXAS::ADDRESS_SPACE_SHARED && llvm::isa<llvm::GlobalVariable>(sum.root);
      const bool isInRow = space == llvm::NVPTXAS::ADDRESS_SPACE_GLOBAL && sum.terms.size() > 1 &&
                           llvm::isa<llvm::Argument>(sum.root->stripPointerCasts());
      if (!isShared && !isInRow) continue;
      llvm::IRBuilder<> b(&access);
      Value* base = isShared ? rebuildShared(b, sum) : rebuildGlobal(b, sum);
      use = sum.constant.isZero() ? base : b.CreatePtrAdd(base, b.getInt(sum.constant));
    }
  }
}

}  // namespace rewarp::nvptx
