#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Instructions.h>

#include <vector>

/// Which lanes run together depends on how the source nests its statements, and a control-flow graph forgets some of
/// that. These keep it from Clang's output to the structurizer.
namespace rewarp::frontend {

/// For a function as Clang wrote it. Turns each switch into ifs, gives each && and || condition a single
/// branch where it needs one, and marks where each loop begins and ends in a way that survives inlining.
void markSourceShape(llvm::Function& function);

/// For a switch whose targets have no phis, as is so of Clang's.
void lowerSwitch(llvm::SwitchInst& choice);

/// If `mark` is that of a loop's start, removes it and those of the loop's ends, and returns true.
bool unmarkLoop(llvm::Instruction& mark);

/// The loops of a function as the source has them. Unlike a natural loop, one holds the paths that lead out of it:
/// `work` in `if (c) { work; break; }`.
class LoopNest {
 public:
  /// Makes the function reducible and removes the marks.
  explicit LoopNest(llvm::Function& function);

  const llvm::DominatorTree& dominators() const { return dominators_; }
  /// Each block comes after all that lead to it, but for the jumps back to a header.
  const std::vector<const llvm::BasicBlock*>& order() const { return order_; }

  /// A loop is known by its header. These give null where there is none.
  const llvm::BasicBlock* loopOf(const llvm::BasicBlock* block) const { return loops_.lookup(block); }
  const llvm::BasicBlock* parentOf(const llvm::BasicBlock* loop) const { return parents_.lookup(loop); }
  bool isHeader(const llvm::BasicBlock* block) const { return loopOf(block) == block; }

 private:
  bool encloses(const llvm::BasicBlock* outer, const llvm::BasicBlock* loop) const;
  const llvm::BasicBlock* loopOfPredecessors(const llvm::BasicBlock* block) const;

  llvm::DominatorTree dominators_;
  std::vector<const llvm::BasicBlock*> order_;
  llvm::DenseMap<const llvm::BasicBlock*, const llvm::BasicBlock*> loops_;
  llvm::DenseMap<const llvm::BasicBlock*, const llvm::BasicBlock*> parents_;
};

}  // namespace rewarp::frontend
