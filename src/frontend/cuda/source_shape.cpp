#include "frontend/cuda/source_shape.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CycleAnalysis.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PassInstrumentation.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/FixIrreducible.h>

#include "frontend/cuda/builtins.h"

namespace rewarp::frontend {
namespace {

using llvm::BasicBlock;
using llvm::BranchInst;
using llvm::Instruction;

/// The first sits in a loop's header. The second takes its result, and starts a block that lies outside that loop.
constexpr llvm::StringRef kLoopMark = "enter_loop";
constexpr llvm::StringRef kLeaveMark = "leave_loop";
constexpr size_t kMaxChainedArms = 4;

/// A switch's target, and the values that lead there.
using Arm = std::pair<BasicBlock*, llvm::SmallVector<llvm::Value*, 1>>;

/// A few arms make a chain of ifs, and more a balanced tree. The last is the default, and so is never tested for.
void branchAmong(llvm::IRBuilder<>& builder, llvm::Value* key, llvm::ArrayRef<Arm> arms) {
  if (arms.size() == 1) {
    builder.CreateBr(arms.front().first);
    return;
  }
  const size_t tested = arms.size() <= kMaxChainedArms ? 1 : arms.size() / 2;
  llvm::SmallVector<llvm::Value*> matches;
  for (const Arm& arm : arms.take_front(tested)) {
    for (llvm::Value* value : arm.second) matches.push_back(builder.CreateICmpEQ(key, value));
  }
  BasicBlock* current = builder.GetInsertBlock();
  BasicBlock* second = BasicBlock::Create(key->getContext(), "", current->getParent(), current->getNextNode());
  BasicBlock* first = BasicBlock::Create(key->getContext(), "", current->getParent(), second);
  builder.CreateCondBr(builder.CreateOr(matches), first, second);
  builder.SetInsertPoint(first);
  branchAmong(builder, key, arms.take_front(tested));
  builder.SetInsertPoint(second);
  branchAmong(builder, key, arms.drop_front(tested));
}

BranchInst* conditionalBranch(BasicBlock* block) {
  auto* branch = llvm::dyn_cast<BranchInst>(block->getTerminator());
  return branch && branch->isConditional() ? branch : nullptr;
}

/// Where each joined condition, known by its first block, now branches.
using Joins = llvm::DenseMap<BasicBlock*, BasicBlock*>;

BasicBlock* endOfCondition(BasicBlock* start, const Joins& joins) {
  while (BasicBlock* join = joins.lookup(start)) start = join;
  return start;
}

/// `if (a || b) x` and `if (a && b) x else y` jump to one arm from two places, which nested ifs cannot do. This makes
/// the condition a value. Nested ifs do fit when the shared target is the end of the statement, which an arm falls
/// into.
bool joinShortCircuit(BasicBlock& block, unsigned side, Joins& joins) {
  BranchInst* first = conditionalBranch(&block);
  if (!first) return false;
  BasicBlock* shared = first->getSuccessor(side);
  BasicBlock* rest = first->getSuccessor(1 - side);
  if (!rest->getName().starts_with("land.lhs.true") && !rest->getName().starts_with("lor.lhs.false")) return false;

  BasicBlock* last = endOfCondition(rest, joins);
  BranchInst* second = conditionalBranch(last);
  if (!second || !rest->getSinglePredecessor() || !llvm::is_contained(llvm::successors(last), shared)) return false;
  if (!llvm::all_of(llvm::predecessors(shared), conditionalBranch)) return false;
  if (llvm::any_of(llvm::successors(last), [](BasicBlock* arm) { return !arm->phis().empty(); })) return false;

  BasicBlock* join = last->splitBasicBlock(second);
  llvm::IRBuilder<> builder(second);
  llvm::PHINode* condition = builder.CreatePHI(builder.getInt1Ty(), 2);
  condition->addIncoming(builder.getInt1(second->getSuccessor(0) == shared), &block);
  condition->addIncoming(second->getCondition(), last);
  second->setCondition(condition);
  first->setSuccessor(side, join);
  joins[&block] = join;
  return true;
}

void joinShortCircuits(llvm::Function& function) {
  Joins joins;
  for (bool changed = true; changed;) {
    changed = false;
    for (BasicBlock& block : function)
      changed |= joinShortCircuit(block, 0, joins) || joinShortCircuit(block, 1, joins);
  }
}

bool startsWithin(const BasicBlock& block, const llvm::Loop::LocRange& range) {
  const auto position = [](const llvm::DebugLoc& location) { return std::pair(location.getLine(), location.getCol()); };
  for (const Instruction& instruction : block) {
    const llvm::DebugLoc& location = instruction.getDebugLoc();
    if (!location || location.getLine() == 0) continue;
    return range && position(range.getStart()) < position(location) && position(location) < position(range.getEnd());
  }
  return false;
}

/// Clang lays blocks out in the order of the source, so a loop is a run of them. It goes on past the last jump back
/// when the body ends in a break.
llvm::SmallPtrSet<BasicBlock*, 16> sourceBlocks(const llvm::Loop& loop, const llvm::DominatorTree& dominators) {
  llvm::SmallPtrSet<BasicBlock*, 16> blocks(llvm::from_range, loop.blocks());
  const llvm::Loop::LocRange range = loop.getLocRange();
  size_t remaining = loop.getNumBlocks();
  llvm::SmallVector<BasicBlock*> pending;
  for (BasicBlock* block = loop.getHeader(); block; block = block->getNextNode()) {
    if (loop.contains(block)) {
      --remaining;
      blocks.insert_range(pending);
      pending.clear();
    } else if (remaining == 0 && !startsWithin(*block, range)) {
      break;
    } else if (dominators.dominates(loop.getHeader(), block)) {
      pending.push_back(block);
    }
  }
  if (remaining == 0) blocks.insert_range(pending);
  return blocks;
}

void markLoops(llvm::Function& function) {
  llvm::DominatorTree dominators(function);
  const llvm::LoopInfo loops(dominators);
  std::vector<std::pair<const llvm::Loop*, llvm::SmallPtrSet<BasicBlock*, 16>>> extents;
  for (const llvm::Loop* loop : loops.getLoopsInPreorder()) extents.emplace_back(loop, sourceBlocks(*loop, dominators));

  for (const auto& [loop, blocks] : extents) {
    // The caller's code takes the place of a return, and is not part of the loop.
    for (BasicBlock* block : blocks) {
      Instruction* end = block->getTerminator();
      if (llvm::isa<llvm::ReturnInst>(end)) llvm::SplitBlock(block, end, &dominators);
    }
    llvm::IRBuilder<> builder(function.getContext());
    const auto mark = [&](BasicBlock* block, llvm::StringRef name, llvm::ArrayRef<llvm::Value*> arguments) {
      builder.SetInsertPoint(block->getFirstInsertionPt());
      return callBuiltin(builder, name, builder.getInt32Ty(), arguments);
    };
    llvm::Value* token = mark(loop->getHeader(), kLoopMark, {});
    llvm::SmallPtrSet<BasicBlock*, 4> exits;
    for (BasicBlock* block : blocks) {
      for (BasicBlock* next : llvm::successors(block)) {
        const bool leaves = !blocks.contains(next) && dominators.dominates(loop->getHeader(), next);
        if (leaves && exits.insert(next).second) mark(next, kLeaveMark, token);
      }
    }
  }
}

/// Gives each cycle that has several entries one header, which dispatches to them.
void makeReducible(llvm::Function& function) {
  llvm::FunctionAnalysisManager analyses;
  analyses.registerPass([] { return llvm::PassInstrumentationAnalysis(); });
  analyses.registerPass([] { return llvm::CycleAnalysis(); });
  analyses.registerPass([] { return llvm::DominatorTreeAnalysis(); });
  analyses.registerPass([] { return llvm::LoopAnalysis(); });
  llvm::FixIrreduciblePass().run(function, analyses);
}

std::vector<Instruction*> findMarks(llvm::Function& function, llvm::StringRef name) {
  std::vector<Instruction*> marks;
  for (Instruction& instruction : llvm::instructions(function)) {
    if (builtinName(instruction) == name) marks.push_back(&instruction);
  }
  return marks;
}

}  // namespace

void lowerSwitch(llvm::SwitchInst& choice) {
  llvm::MapVector<BasicBlock*, Arm::second_type> arms;
  for (const auto& option : choice.cases()) {
    BasicBlock* target = option.getCaseSuccessor();
    if (target != choice.getDefaultDest()) arms[target].push_back(option.getCaseValue());
  }
  arms.try_emplace(choice.getDefaultDest());
  llvm::IRBuilder<> builder(&choice);
  branchAmong(builder, choice.getCondition(), arms.takeVector());
  choice.eraseFromParent();
}

bool unmarkLoop(Instruction& mark) {
  if (builtinName(mark) != kLoopMark) return false;
  for (llvm::User* leave : llvm::make_early_inc_range(mark.users())) llvm::cast<Instruction>(leave)->eraseFromParent();
  mark.eraseFromParent();
  return true;
}

void markSourceShape(llvm::Function& function) {
  for (BasicBlock& block : function) {
    if (auto* choice = llvm::dyn_cast<llvm::SwitchInst>(block.getTerminator())) lowerSwitch(*choice);
  }
  joinShortCircuits(function);
  markLoops(function);
}

LoopNest::LoopNest(llvm::Function& function) {
  // The inliner joins a loop's only way out to the code that follows it.
  const std::vector<Instruction*> leaveMarks = findMarks(function, kLeaveMark);
  for (Instruction* mark : leaveMarks) {
    const Instruction* before = mark->getPrevNode();
    if (before && !llvm::isa<llvm::PHINode>(before) &&
        !llvm::is_contained({kLoopMark, kLeaveMark}, builtinName(*before))) {
      mark->getParent()->splitBasicBlock(mark);
    }
  }
  makeReducible(function);

  llvm::DenseSet<std::pair<const BasicBlock*, const BasicBlock*>> exits;
  for (Instruction* mark : leaveMarks) {
    exits.insert({llvm::cast<Instruction>(mark->getOperand(0))->getParent(), mark->getParent()});
    mark->eraseFromParent();
  }
  llvm::DenseSet<const BasicBlock*> marked;
  for (Instruction* mark : findMarks(function, kLoopMark)) {
    marked.insert(mark->getParent());
    mark->eraseFromParent();
  }

  dominators_.recalculate(function);
  const llvm::LoopInfo natural(dominators_);
  for (const BasicBlock* block : llvm::ReversePostOrderTraversal<llvm::Function*>(&function)) {
    order_.push_back(block);
    const BasicBlock* loop = loopOfPredecessors(block);
    for (const BasicBlock* outer = loop; outer && !natural.getLoopFor(outer)->contains(block);
         outer = parentOf(outer)) {
      if (!marked.contains(outer) || exits.contains({outer, block})) loop = parentOf(outer);
    }
    if (natural.isLoopHeader(block)) parents_[block] = std::exchange(loop, block);
    loops_[block] = loop;
  }
}

bool LoopNest::encloses(const BasicBlock* outer, const BasicBlock* loop) const {
  while (loop && loop != outer) loop = parentOf(loop);
  return loop == outer;
}

/// The innermost loop around all the predecessors that have been placed.
const BasicBlock* LoopNest::loopOfPredecessors(const BasicBlock* block) const {
  std::optional<const BasicBlock*> common;
  for (const BasicBlock* predecessor : llvm::predecessors(block)) {
    if (!loops_.contains(predecessor)) continue;
    if (!common) common = loopOf(predecessor);
    while (!encloses(*common, loopOf(predecessor))) common = parentOf(*common);
  }
  return common.value_or(nullptr);
}

}  // namespace rewarp::frontend
