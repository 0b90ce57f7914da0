#include "frontend/cuda/recursion.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/OptimizationRemarkEmitter.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PassInstrumentation.h>
#include <llvm/Transforms/Scalar/TailRecursionElimination.h>
#include <llvm/Transforms/Utils/Local.h>

#include "frontend/cuda/builtins.h"
#include "frontend/cuda/source_shape.h"
#include "frontend/cuda/stack.h"

namespace rewarp::frontend {
namespace {

using llvm::AllocaInst;
using llvm::BasicBlock;
using llvm::CallInst;
using llvm::Function;
using llvm::Instruction;
using llvm::Value;
using Builder = llvm::IRBuilder<>;
using Cycle = llvm::ArrayRef<Function*>;

/// A frame starts with two words: the offset of the caller's frame, and the place where the caller goes on.
constexpr uint64_t kResumeOffset = 4;
constexpr uint64_t kHeaderBytes = 8;
/// The place that ends the loop.
constexpr uint32_t kDone = 0;

llvm::SmallVector<CallInst*> callsWithin(Function& function, Cycle cycle) {
  llvm::SmallVector<CallInst*> calls;
  for (Instruction& instruction : llvm::instructions(function)) {
    auto* call = llvm::dyn_cast<CallInst>(&instruction);
    if (call && llvm::is_contained(cycle, call->getCalledFunction())) calls.push_back(call);
  }
  return calls;
}

/// nvcc does the same, so programs count on such calls to take no stack.
void removeTailCalls(Function& function) {
  llvm::FunctionAnalysisManager analyses;
  analyses.registerPass([] { return llvm::PassInstrumentationAnalysis(); });
  analyses.registerPass([] { return llvm::TargetIRAnalysis(); });
  analyses.registerPass([] { return llvm::TargetLibraryAnalysis(); });
  analyses.registerPass([] { return llvm::AAManager(); });
  analyses.registerPass([] { return llvm::OptimizationRemarkEmitterAnalysis(); });
  analyses.registerPass([] { return llvm::DominatorTreeAnalysis(); });
  analyses.registerPass([] { return llvm::PostDominatorTreeAnalysis(); });
  llvm::TailCallElimPass(/*UpdateFunctionEntryCount=*/false).run(function, analyses);
}

/// Whether a path leads from the start of one of `blocks` to a use of `value`, without passing its definition.
bool isLiveInto(const Instruction& value, const llvm::SmallPtrSetImpl<BasicBlock*>& blocks) {
  llvm::SmallSetVector<const BasicBlock*, 16> reached;
  for (const llvm::Use& use : value.uses()) {
    const auto* phi = llvm::dyn_cast<llvm::PHINode>(use.getUser());
    reached.insert(phi ? phi->getIncomingBlock(use) : llvm::cast<Instruction>(use.getUser())->getParent());
  }
  for (size_t i = 0; i < reached.size(); ++i) {
    if (reached[i] == value.getParent()) continue;
    if (blocks.contains(reached[i])) return true;
    reached.insert_range(llvm::predecessors(reached[i]));
  }
  return false;
}

/// A local that must be in the frame. Clang fills printf's buffer just before the call, so that one need not be.
bool needsFrame(const Instruction& instruction) {
  const auto* local = llvm::dyn_cast<AllocaInst>(&instruction);
  return local && local->isStaticAlloca() && llvm::none_of(local->users(), [](const llvm::User* user) {
           const auto* call = llvm::dyn_cast<CallInst>(user);
           return call && call->getCalledOperand()->getName() == "vprintf";
         });
}

/// Puts in a local each value that is needed after a call that comes after it.
void keepAcrossCalls(Function& function, const llvm::SmallPtrSetImpl<BasicBlock*>& afterCalls) {
  llvm::SmallVector<Instruction*> live;
  for (Instruction& instruction : llvm::instructions(function)) {
    const auto* local = llvm::dyn_cast<AllocaInst>(&instruction);
    if (!(local && local->isStaticAlloca()) && isLiveInto(instruction, afterCalls)) live.push_back(&instruction);
  }
  for (Instruction* value : live) {
    if (!unmarkLoop(*value)) llvm::DemoteRegToStack(*value);
  }
}

/// A function's arguments, then its result if it has one.
llvm::SmallVector<llvm::Type*> passedTypes(const Function& function) {
  llvm::SmallVector<llvm::Type*> types(function.getFunctionType()->params());
  if (!function.getReturnType()->isVoidTy()) types.push_back(function.getReturnType());
  return types;
}

llvm::DebugLoc startOf(const Function& function) {
  llvm::DISubprogram* declaration = function.getSubprogram();
  return declaration ? llvm::DILocation::get(function.getContext(), declaration->getLine(), 0, declaration) : nullptr;
}

/// Builds the function that runs a cycle. It takes the number of the place to start at, and then the address of a
/// variable for each argument and result of each function; those become registers once it is inlined.
class Dispatcher {
 public:
  explicit Dispatcher(Cycle cycle) : cycle_(cycle), builder_(cycle.front()->getContext()) {
    llvm::SmallVector<llvm::Type*> parameters{builder_.getInt32Ty()};
    for (Function* function : cycle) {
      members_.try_emplace(function, Member{members_.size() + 1, static_cast<unsigned>(parameters.size())});
      parameters.append(passedTypes(*function).size(), builder_.getPtrTy());
      meetsOtherLanes_ |= llvm::any_of(llvm::instructions(*function), [](const Instruction& instruction) {
        const std::optional<ir::Opcode> opcode = builtinOpcode(instruction);
        return opcode && ir::has(*opcode, ir::WarpWide);
      });
    }
    loop_ = Function::Create(llvm::FunctionType::get(builder_.getVoidTy(), parameters, false), Function::PrivateLinkage,
                             cycle.front()->getName(), cycle.front()->getParent());
    loop_->setDoesNotThrow();
    places_.resize(cycle.size() + 1);
  }

  void run() {
    builder_.SetInsertPoint(newBlock());
    for (AllocaInst** word : {&next_, &resume_, &frame_}) {
      *word = builder_.CreateAlloca(builder_.getInt32Ty());
      builder_.CreateStore(builder_.getInt32(kDone), *word);
    }
    builder_.CreateStore(loop_->getArg(0), next_);
    header_ = newBlock();
    builder_.CreateBr(header_);
    places_[kDone] = newBlock();
    llvm::ReturnInst::Create(loop_->getContext(), places_[kDone]);

    for (Function* function : cycle_) absorb(*function);
    builder_.SetInsertPoint(header_);
    builder_.SetCurrentDebugLocation(startOf(*cycle_.front()));
    dispatch();
    for (Function* function : cycle_) startLoopFrom(*function);
  }

 private:
  struct Member {
    uint32_t place;
    unsigned firstVariable;  ///< Among the loop's parameters.
  };

  BasicBlock* newBlock() { return BasicBlock::Create(loop_->getContext(), "", loop_); }
  Value* read(Value* word) { return builder_.CreateLoad(builder_.getInt32Ty(), word); }
  Value* variable(const Function& function, unsigned index) {
    return loop_->getArg(members_[&function].firstVariable + index);
  }
  Value* inFrame(uint64_t offset) {
    return builder_.CreatePtrAdd(stackAddress(builder_, read(frame_)), builder_.getInt64(offset));
  }

  /// Ends the builder's block there, in place of its terminator.
  void jumpTo(Value* place) {
    builder_.CreateStore(place, next_);
    builder_.CreateBr(header_);
    builder_.GetInsertBlock()->back().eraseFromParent();
  }

  void absorb(Function& function) {
    llvm::SmallPtrSet<BasicBlock*, 8> afterCalls;
    BasicBlock& entry = function.getEntryBlock();
    for (Instruction& instruction : llvm::make_early_inc_range(entry)) {
      const auto* local = llvm::dyn_cast<AllocaInst>(&instruction);
      if (local && local->isStaticAlloca()) instruction.moveBeforePreserving(entry.begin());
    }
    builder_.SetInsertPointPastAllocas(&function);
    builder_.SetCurrentDebugLocation(startOf(function));
    for (llvm::Argument& argument : function.args()) {
      argument.replaceAllUsesWith(builder_.CreateLoad(argument.getType(), variable(function, argument.getArgNo())));
    }
    const auto calls = callsWithin(function, cycle_);
    for (CallInst* call : calls) afterCalls.insert(splitAfter(*call));
    keepAcrossCalls(function, afterCalls);

    for (BasicBlock& block : function) {
      if (auto* exit = llvm::dyn_cast<llvm::ReturnInst>(block.getTerminator())) replaceReturn(*exit);
    }
    places_[members_[&function].place] = &entry;
    makeFrame(function);
    for (CallInst* call : calls) replaceCall(*call);
    loop_->splice(loop_->end(), &function);
  }

  /// Returns the block that follows the call. It starts by fetching the result.
  BasicBlock* splitAfter(CallInst& call) {
    BasicBlock* rest = call.getParent()->splitBasicBlock(call.getNextNode());
    builder_.SetInsertPoint(&rest->front());
    if (!call.use_empty()) {
      call.replaceAllUsesWith(
          builder_.CreateLoad(call.getType(), variable(*call.getCalledFunction(), call.arg_size())));
    }
    return rest;
  }

  void makeFrame(Function& function) {
    uint64_t size = kHeaderBytes;
    llvm::Align alignment(kResumeOffset);
    llvm::SmallVector<AllocaInst*> locals;
    for (Instruction& instruction : function.getEntryBlock()) {
      auto* local = llvm::dyn_cast<AllocaInst>(&instruction);
      if (local && local->isStaticAlloca()) locals.push_back(local);
    }
    for (AllocaInst* local : locals) {
      if (!needsFrame(*local)) {
        local->moveBefore(loop_->getEntryBlock().begin());
        continue;
      }
      size = llvm::alignTo(size, local->getAlign());
      alignment = std::max(alignment, local->getAlign());
      relocate(*local, size);
      size += local->getAllocationSize(function.getDataLayout())->getFixedValue();
      local->eraseFromParent();
    }

    builder_.SetInsertPoint(&function.getEntryBlock().front());
    builder_.SetCurrentDebugLocation(startOf(function));
    Value* callers = read(frame_);
    builder_.CreateStore(pushOnStack(builder_, builder_.getInt64(size), alignment), frame_);
    builder_.CreateStore(callers, inFrame(0));
    builder_.CreateStore(read(resume_), inFrame(kResumeOffset));
  }

  /// Each use computes the address anew, since no register outlasts a call.
  void relocate(AllocaInst& local, uint64_t offset) {
    while (!local.use_empty()) {
      llvm::Use& use = *local.use_begin();
      auto* phi = llvm::dyn_cast<llvm::PHINode>(use.getUser());
      builder_.SetInsertPoint(phi ? phi->getIncomingBlock(use)->getTerminator()
                                  : llvm::cast<Instruction>(use.getUser()));
      use.set(inFrame(offset));
    }
  }

  void replaceReturn(llvm::ReturnInst& exit) {
    const Function& function = *exit.getFunction();
    builder_.SetInsertPoint(&exit);
    if (Value* result = exit.getReturnValue()) builder_.CreateStore(result, variable(function, function.arg_size()));
    // Lanes that meet at a warp op may get there in different iterations. A back end lets them in a loop that waits,
    // which is one that a volatile load may end.
    Value* place = builder_.CreateLoad(builder_.getInt32Ty(), inFrame(kResumeOffset), meetsOtherLanes_);
    popStackTo(builder_, read(frame_));
    builder_.CreateStore(read(inFrame(0)), frame_);
    jumpTo(place);
  }

  void replaceCall(CallInst& call) {
    const Function& callee = *call.getCalledFunction();
    builder_.SetInsertPoint(call.getParent()->getTerminator());
    for (unsigned i = 0; i < call.arg_size(); ++i) builder_.CreateStore(call.getArgOperand(i), variable(callee, i));
    builder_.CreateStore(builder_.getInt32(places_.size()), resume_);
    places_.push_back(call.getParent()->getSingleSuccessor());
    jumpTo(builder_.getInt32(members_[&callee].place));
    call.eraseFromParent();
  }

  void dispatch() {
    llvm::SwitchInst* choice = builder_.CreateSwitch(read(next_), places_.back());
    for (uint32_t place = 0; place + 1 < places_.size(); ++place)
      choice->addCase(builder_.getInt32(place), places_[place]);
    lowerSwitch(*choice);
  }

  void startLoopFrom(Function& function) {
    builder_.SetInsertPoint(BasicBlock::Create(function.getContext(), "", &function));
    builder_.SetCurrentDebugLocation(startOf(function));
    llvm::SmallVector<Value*> arguments{builder_.getInt32(members_[&function].place)};
    for (const Function* member : cycle_) {
      for (llvm::Type* type : passedTypes(*member)) arguments.push_back(builder_.CreateAlloca(type));
    }
    const auto own = llvm::ArrayRef(arguments).drop_front(members_[&function].firstVariable);
    for (llvm::Argument& argument : function.args()) builder_.CreateStore(&argument, own[argument.getArgNo()]);
    builder_.CreateCall(loop_, arguments);
    llvm::Type* result = function.getReturnType();
    builder_.CreateRet(result->isVoidTy() ? nullptr : builder_.CreateLoad(result, own[function.arg_size()]));
  }

  Cycle cycle_;
  Builder builder_;
  llvm::DenseMap<const Function*, Member> members_;
  bool meetsOtherLanes_ = false;
  Function* loop_ = nullptr;
  BasicBlock* header_ = nullptr;
  /// Where an iteration may start, by number: kDone, each function's entry, and the code after each call.
  std::vector<BasicBlock*> places_;
  AllocaInst* next_ = nullptr;    ///< The place of the next iteration.
  AllocaInst* resume_ = nullptr;  ///< The place after the call that is being made.
  AllocaInst* frame_ = nullptr;   ///< The offset of the running function's frame.
};

}  // namespace

void removeRecursion(Cycle cycle) {
  if (cycle.size() == 1) removeTailCalls(*cycle.front());
  if (!callsWithin(*cycle.front(), cycle).empty()) Dispatcher(cycle).run();
}

}  // namespace rewarp::frontend
