#include "frontend/cuda/stack.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "frontend/cuda/builtins.h"
#include "ir/trap.h"

namespace rewarp::frontend {
namespace {

using llvm::Instruction;
using llvm::Value;
using Builder = llvm::IRBuilder<>;

constexpr llvm::StringRef kStack = "stack";
constexpr llvm::StringRef kTop = "stack_top";
constexpr uint64_t kStackAlignment = 64;

Value* topAddress(Builder& builder) { return callBuiltin(builder, kTop, builder.getPtrTy()); }
Value* top(Builder& builder) { return builder.CreateLoad(builder.getInt32Ty(), topAddress(builder)); }

template <typename Test>
llvm::SmallVector<Instruction*> findAll(llvm::Function& function, const Test& test) {
  return llvm::to_vector(llvm::make_pointer_range(llvm::make_filter_range(llvm::instructions(function), test)));
}

void replace(Instruction& instruction, Value* value) {
  if (value) instruction.replaceAllUsesWith(value);
  instruction.eraseFromParent();
}

bool isDynamicAlloca(const Instruction& instruction) {
  const auto* local = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
  return local && !local->isStaticAlloca();
}

void moveToStack(llvm::AllocaInst& local) {
  Builder builder(&local);
  Value* size = builder.CreateMul(builder.CreateZExt(local.getArraySize(), builder.getInt64Ty()),
                                  builder.getInt64(local.getDataLayout().getTypeAllocSize(local.getAllocatedType())));
  replace(local, stackAddress(builder, pushOnStack(builder, size, local.getAlign())));
}

/// The inliner puts these around a function that calls `alloca`.
void lowerSavesAndRestores(llvm::Function& kernel) {
  for (Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(kernel))) {
    const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
    Builder builder(&instruction);
    if (call && call->getIntrinsicID() == llvm::Intrinsic::stacksave) {
      replace(instruction, builder.CreateIntToPtr(top(builder), call->getType()));
    } else if (call && call->getIntrinsicID() == llvm::Intrinsic::stackrestore) {
      popStackTo(builder, builder.CreatePtrToInt(call->getArgOperand(0), builder.getInt32Ty()));
      replace(instruction, nullptr);
    }
  }
}

}  // namespace

Value* pushOnStack(Builder& builder, Value* size, llvm::Align alignment) {
  const uint32_t slack = std::min(alignment.value(), kStackAlignment) - 1;
  Value* start = builder.CreateAnd(builder.CreateAdd(top(builder), builder.getInt32(slack)), ~slack);
  Value* room = builder.CreateZExt(builder.CreateSub(builder.getInt32(kStackBytes), start), builder.getInt64Ty());

  const llvm::DebugLoc location = builder.getCurrentDebugLocation();
  const llvm::BasicBlock::iterator next = builder.GetInsertPoint();
  Builder overflow(llvm::SplitBlockAndInsertIfThen(builder.CreateICmpUGT(size, room), next, /*Unreachable=*/true));
  overflow.SetCurrentDebugLocation(location);
  callBuiltin(overflow, "trap", builder.getVoidTy(), builder.CreateGlobalString(ir::kStackOverflow));

  builder.SetInsertPoint(next);
  builder.SetCurrentDebugLocation(location);
  popStackTo(builder, builder.CreateAdd(start, builder.CreateTrunc(size, builder.getInt32Ty())));
  return start;
}

void popStackTo(Builder& builder, Value* offset) { builder.CreateStore(offset, topAddress(builder)); }

Value* stackAddress(Builder& builder, Value* offset) {
  Value* base = callBuiltin(builder, kStack, builder.getPtrTy());
  return builder.CreatePtrAdd(base, builder.CreateZExt(offset, builder.getInt64Ty()));
}

void provideStack(llvm::Function& kernel) {
  const auto locals = findAll(kernel, isDynamicAlloca);
  for (Instruction* local : locals) moveToStack(*llvm::cast<llvm::AllocaInst>(local));
  if (!locals.empty()) lowerSavesAndRestores(kernel);

  const auto uses = findAll(kernel, [](const Instruction& instruction) {
    return llvm::is_contained({kStack, kTop}, builtinName(instruction));
  });
  if (uses.empty()) return;
  Builder builder(&kernel.getEntryBlock().front());
  builder.SetCurrentDebugLocation({});
  llvm::AllocaInst* stack =
      builder.CreateAlloca(llvm::ArrayType::get(builder.getInt8Ty(), kStackBytes), nullptr, kStack);
  stack->setAlignment(llvm::Align(kStackAlignment));
  llvm::AllocaInst* offset = builder.CreateAlloca(builder.getInt32Ty());
  builder.CreateStore(builder.getInt32(0), offset);
  for (Instruction* use : uses) replace(*use, builtinName(*use) == kStack ? stack : offset);
}

}  // namespace rewarp::frontend
