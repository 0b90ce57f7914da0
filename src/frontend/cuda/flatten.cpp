#include "frontend/cuda/flatten.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/InstructionSimplify.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PassInstrumentation.h>
#include <llvm/Transforms/Scalar/SROA.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/CallPromotionUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

#include "frontend/cuda/builtins.h"
#include "frontend/cuda/debug_info.h"
#include "frontend/cuda/expand_arithmetic.h"
#include "frontend/cuda/memory_intrinsics.h"
#include "frontend/cuda/source_shape.h"
#include "frontend/cuda/unwritten.h"

namespace rewarp::frontend {
namespace {

using llvm::Function;
using llvm::Instruction;

constexpr llvm::StringRef kRecursive = "rewarp.recursive";
constexpr llvm::StringRef kPin = "pin_variable";
/// How many indirect calls deep a kernel may go. Each level multiplies its size by the number of possible callees.
constexpr int kMaxIndirectDepth = 3;

template <typename Test>
llvm::SmallVector<llvm::CallInst*> findCalls(Function& function, const Test& test) {
  llvm::SmallVector<llvm::CallInst*> calls;
  for (Instruction& instruction : llvm::instructions(function)) {
    auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    if (call && test(*call)) calls.push_back(call);
  }
  return calls;
}

void endBlocksAtTraps(Function& function) {
  for (llvm::BasicBlock& block : function) {
    const auto trap = llvm::find_if(
        block, [](const Instruction& instruction) { return builtinOpcode(instruction) == ir::Opcode::Trap; });
    if (trap != block.end()) llvm::changeToUnreachable(trap->getNextNode());
  }
}

/// A thread may write its struct parameters, and a Program's are shared. The copy goes again if it is only read.
void copyStructParameters(Function& kernel) {
  llvm::IRBuilder<> builder(&kernel.getEntryBlock().front());
  builder.SetCurrentDebugLocation(llvm::DILocation::get(kernel.getContext(), 0, 0, kernel.getSubprogram()));
  for (llvm::Argument& parameter : kernel.args()) {
    if (!parameter.hasByValAttr()) continue;
    llvm::AllocaInst* copy =
        builder.CreateAlloca(parameter.getParamByValType(), nullptr, parameter.getName() + ".copy");
    copy->setAlignment(parameter.getParamAlign().valueOrOne());
    parameter.replaceAllUsesWith(copy);
    builder.CreateMemCpy(copy, copy->getAlign(), &parameter, copy->getAlign(),
                         copy->getAllocationSize(kernel.getDataLayout())->getFixedValue());
  }
}

/// Everything that needs the function as Clang wrote it.
void prepare(Function& function) {
  endBlocksAtTraps(function);
  llvm::EliminateUnreachableBlocks(function);
  markUnwritten(function);
  recordDeclarations(function);
  markSourceShape(function);
  defineArithmetic(function);
  if (function.getCallingConv() == llvm::CallingConv::PTX_Kernel) copyStructParameters(function);
}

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

/// Each step may enable the others. SROA rewrites some functions for ever, so progress is measured by size.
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

/// Turns a call through a pointer into a choice among the functions of its type whose address is taken.
bool resolveIndirectCall(llvm::CallInst& call, std::span<Function* const> addressTaken) {
  bool resolved = false;
  for (Function* callee : addressTaken) {
    if (callee->getFunctionType() != call.getFunctionType()) continue;
    llvm::promoteCallWithIfThenElse(call, callee);
    resolved = true;
  }
  if (!resolved) return false;
  llvm::IRBuilder<> builder(&call);
  callBuiltin(builder, "trap", builder.getVoidTy(), builder.CreateGlobalString("the pointer called is a function"));
  llvm::changeToUnreachable(&call);
  return true;
}

/// Inlines from the leaves up, so that each function is simplified once however often it is called.
class Inliner {
 public:
  void inlineInto(Function& function) {
    if (!started_.insert(&function).second) {
      if (!finished_.contains(&function)) function.addFnAttr(kRecursive);
      return;
    }
    prepare(function);
    inlineCalls(function);
    finished_.insert(&function);
  }

  /// Simplifying comes first, since it removes calls and turns indirect ones into direct.
  void inlineCalls(Function& function) {
    do {
      simplify(function);
    } while (inlineOnce(function));
  }

 private:
  bool inlineOnce(Function& caller) {
    size_t size = caller.getInstructionCount();
    llvm::SmallVector<llvm::CallInst*> calls;
    for (llvm::CallInst* call : findCalls(caller, [](llvm::CallInst& call) { return call.getCalledFunction(); })) {
      Function& callee = *call->getCalledFunction();
      if (callee.isDeclaration()) continue;
      inlineInto(callee);
      if (isRecursive(callee)) continue;
      size += callee.getInstructionCount();
      if (size > kMaxInstructions || tooLarge_.contains(&callee)) {
        tooLarge_.insert(&caller);
        return false;
      }
      calls.push_back(call);
    }
    bool changed = false;
    for (llvm::CallInst* call : calls) {
      llvm::InlineFunctionInfo info;
      changed |= llvm::InlineFunction(*call, info, false, nullptr, /*InsertLifetime=*/false).isSuccess();
    }
    return changed;
  }

  llvm::DenseSet<const Function*> started_;
  llvm::DenseSet<const Function*> finished_;
  llvm::DenseSet<const Function*> tooLarge_;
};

void prepareModule(llvm::Module& module) {
  for (llvm::GlobalAlias& alias : module.aliases()) alias.replaceAllUsesWith(alias.getAliasee());
  recogniseBuiltins(module);
  // Clang takes a static __constant__ variable for a constant unless the file's host code names it, but a spec may too.
  for (llvm::GlobalVariable& variable : module.globals()) {
    if (variable.hasInitializer() && variable.isConstant() && isDeclaredMutable(variable)) {
      variable.setExternallyInitialized(true);
    }
  }
}

}  // namespace

void flatten(llvm::Module& module, std::span<Function* const> kernels) {
  prepareModule(module);
  std::vector<Function*> addressTaken;
  for (Function& function : module) {
    const bool isKernel = function.getCallingConv() == llvm::CallingConv::PTX_Kernel;
    if (!function.isDeclaration() && !isKernel && function.hasAddressTaken()) addressTaken.push_back(&function);
  }

  Inliner inliner;
  for (Function* kernel : kernels) {
    inliner.inlineInto(*kernel);
    for (int depth = 0; depth < kMaxIndirectDepth; ++depth) {
      bool resolved = false;
      for (llvm::CallInst* call : findCalls(*kernel, [](llvm::CallInst& call) { return call.isIndirectCall(); })) {
        resolved |= resolveIndirectCall(*call, addressTaken);
      }
      if (resolved) inliner.inlineCalls(*kernel);
    }
    expandMemoryIntrinsics(*kernel);
    expandArithmetic(*kernel);
    simplify(*kernel);
    for (llvm::CallInst* pin : findCalls(*kernel, [](llvm::CallInst& call) { return builtinName(call) == kPin; })) {
      pin->eraseFromParent();
    }
    settleUnwritten(*kernel);
    contractProducts(*kernel);
    removeDeadCode(*kernel);
  }
}

bool isRecursive(const Function& function) { return function.hasFnAttribute(kRecursive); }

}  // namespace rewarp::frontend
