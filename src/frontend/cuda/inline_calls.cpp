#include "frontend/cuda/inline_calls.h"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/Analysis/CallGraph.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/SaveAndRestore.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/CallPromotionUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

#include "frontend/cuda/builtins.h"
#include "frontend/cuda/debug_info.h"
#include "frontend/cuda/recursion.h"
#include "frontend/cuda/simplify.h"
#include "frontend/cuda/source_shape.h"
#include "frontend/cuda/unwritten.h"

namespace rewarp::frontend {
namespace {

using llvm::Function;
using llvm::Instruction;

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

/// The callee may write its struct parameters, so it copies them; the copy goes again if it is only read.
void copyStructParameters(Function& function) {
  llvm::IRBuilder<> builder(&function.getEntryBlock().front());
  if (llvm::DISubprogram* declaration = function.getSubprogram()) {
    builder.SetCurrentDebugLocation(llvm::DILocation::get(function.getContext(), 0, 0, declaration));
  }
  for (llvm::Argument& parameter : function.args()) {
    if (!parameter.hasByValAttr()) continue;
    llvm::AllocaInst* copy =
        builder.CreateAlloca(parameter.getParamByValType(), nullptr, parameter.getName() + ".copy");
    copy->setAlignment(parameter.getParamAlign().valueOrOne());
    parameter.replaceAllUsesWith(copy);
    builder.CreateMemCpy(copy, copy->getAlign(), &parameter, copy->getAlign(),
                         copy->getAllocationSize(function.getDataLayout())->getFixedValue());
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

/// Turns a call through a pointer into a choice among the functions of its type whose address is taken.
void resolveIndirectCall(llvm::CallInst& call, std::span<Function* const> addressTaken) {
  const auto fits = [&](const Function* callee) { return callee->getFunctionType() == call.getFunctionType(); };
  if (llvm::none_of(addressTaken, fits)) return;
  for (Function* callee : llvm::make_filter_range(addressTaken, fits)) llvm::promoteCallWithIfThenElse(call, callee);
  llvm::IRBuilder<> builder(&call);
  callBuiltin(builder, "trap", builder.getVoidTy(), builder.CreateGlobalString("the pointer called is a function"));
  llvm::changeToUnreachable(&call);
}

bool hasBody(const llvm::CallInst& call) {
  return call.getCalledFunction() && !call.getCalledFunction()->isDeclaration();
}

/// Inlines from the leaves up, so that each function is simplified once however often it is called. The function at
/// which it finds a cycle closed is not inlined.
class Inliner {
 public:
  /// `enter` sees each function first.
  explicit Inliner(std::function<void(Function&)> enter) : enter_(std::move(enter)) {}

  void inlineInto(Function& function) {
    if (!started_.insert(&function).second) {
      if (!finished_.contains(&function)) recursive_.insert(&function);
      return;
    }
    enter_(function);
    const llvm::SaveAndRestore level(depth_, depth_ + 1);
    // Simplifying comes first, since it removes calls and turns indirect ones into direct.
    do {
      simplify(function);
    } while (inlineOnce(function));
    finished_.insert(&function);
  }

  bool isRecursive(const Function* function) const { return recursive_.contains(function); }

 private:
  bool inlineOnce(Function& caller) {
    size_t size = caller.getInstructionCount();
    llvm::SmallVector<llvm::CallInst*> calls;
    for (llvm::CallInst* call : findCalls(caller, hasBody)) {
      Function& callee = *call->getCalledFunction();
      if (depth_ == kMaxCallDepth) {
        tooLarge_.insert(&caller);
        return false;
      }
      inlineInto(callee);
      if (isRecursive(&callee)) continue;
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

  std::function<void(Function&)> enter_;
  llvm::DenseSet<const Function*> started_;
  llvm::DenseSet<const Function*> finished_;
  llvm::DenseSet<const Function*> recursive_;
  llvm::DenseSet<const Function*> tooLarge_;
  unsigned depth_ = 0;
};

void removeCycles(llvm::Module& module, const Inliner& inliner) {
  std::vector<std::vector<Function*>> cycles;
  const llvm::CallGraph graph(module);
  llvm::DenseSet<const Function*> seen;
  for (const Function& root : module) {
    if (!inliner.isRecursive(&root)) continue;
    for (auto part = llvm::scc_begin(graph[&root]); !part.isAtEnd(); ++part) {
      std::vector<Function*> cycle;
      for (const llvm::CallGraphNode* node : *part) cycle.push_back(node->getFunction());
      const auto isFit = [&](Function* member) {
        return inliner.isRecursive(member) && !member->isVarArg() && seen.insert(member).second;
      };
      if (part.hasCycle() && llvm::all_of(cycle, isFit)) cycles.push_back(cycle);
    }
  }
  for (const std::vector<Function*>& cycle : cycles) {
    for (Function* member : cycle) copyStructParameters(*member);
    removeRecursion(cycle);
  }
}

}  // namespace

// Goes in three rounds. Plain inlining comes first, since it shows where most pointers to functions lead. The calls
// through those that remain are then made direct, which shows every cycle, and last the cycles become loops.
void inlineCalls(llvm::Module& module, std::span<Function* const> kernels) {
  std::vector<Function*> addressTaken;
  for (Function& function : module) {
    const bool isKernel = function.getCallingConv() == llvm::CallingConv::PTX_Kernel;
    if (!function.isDeclaration() && !isKernel && function.hasAddressTaken()) addressTaken.push_back(&function);
  }

  Inliner direct(prepare);
  std::vector<Function*> unfinished;
  for (Function* kernel : kernels) {
    direct.inlineInto(*kernel);
    if (!findCalls(*kernel, [](auto& call) { return call.isIndirectCall() || hasBody(call); }).empty())
      unfinished.push_back(kernel);
  }
  if (unfinished.empty()) return;
  for (Function* function : addressTaken) direct.inlineInto(*function);

  Inliner indirect([&](Function& function) {
    direct.inlineInto(function);
    for (llvm::CallInst* call : findCalls(function, std::mem_fn(&llvm::CallInst::isIndirectCall)))
      resolveIndirectCall(*call, addressTaken);
  });
  for (Function* kernel : unfinished) indirect.inlineInto(*kernel);

  removeCycles(module, indirect);
  Inliner acyclic([](Function&) {});
  for (Function* kernel : unfinished) acyclic.inlineInto(*kernel);
}

}  // namespace rewarp::frontend
