// The method is that of Norman Ramsey, "Beyond Relooper" (2022). A block with one way in goes where it is jumped to.
// Any other *follows* a construct: one that is opened by its immediate dominator, and that every jump to it breaks out
// of.

#include "frontend/cuda/structurize.h"

#include <fmt/core.h>
#include <llvm/Support/SaveAndRestore.h>

#include <unordered_map>

#include "frontend/cuda/scopes.h"
#include "frontend/cuda/source_shape.h"

namespace rewarp::frontend {
namespace {

using ir::Builder;
using ir::OpId;
using Block = const llvm::BasicBlock*;
using Blocks = llvm::SmallVector<Block, 2>;

/// Control on its way to a block, with the values of its phis. No block means that control does not go on.
struct Arrival {
  Block block = nullptr;
  std::vector<ir::Value> values;
};

/// How to get to a block from inside the construct that it follows, or the loop that it heads.
struct Label {
  OpId construct;
  bool continues = false;
};

class Structurizer {
 public:
  Structurizer(llvm::Function& function, Translator& translator) : nest_(function), translator_(translator) {
    for (const Block block : nest_.order()) {
      if (llvm::isa<llvm::ReturnInst>(block->front())) return_ = block;
    }
    for (const Block block : llvm::drop_begin(nest_.order())) {
      if (block != return_) findPlace(block);
    }
  }

  void run(Builder& body) { emitFrom(body, {nest_.order().front()}, return_); }

 private:
  void findPlace(Block block) {
    const Block dominator = nest_.dominators().getNode(block)->getIDom()->getBlock();
    const Block home = nest_.isHeader(block) ? nest_.parentOf(block) : nest_.loopOf(block);
    if (Block left = nest_.loopOf(dominator); left != home) {
      while (nest_.parentOf(left) != home) left = nest_.parentOf(left);
      afterLoop_[left].push_back(block);
    } else if (llvm::count_if(llvm::predecessors(block), [&](Block from) { return !dominates(block, from); }) > 1) {
      afterBranch_[dominator].push_back(block);
    }
  }

  /// Counts one more open construct while the result lives.
  [[nodiscard]] llvm::SaveAndRestore<size_t> descend() {
    if (depth_ < ir::kMaxNesting) return {depth_, depth_ + 1};
    throw Inexpressible{"nesting", fmt::format("its branches and loops nest over {} deep", ir::kMaxNesting),
                        "replace a long chain of `else if`, or of cases that fall through, by a table"};
  }

  bool dominates(Block first, Block second) const { return nest_.dominators().dominates(first, second); }
  bool isJumpedTo(Block block) { return labels_[block].construct || block == return_; }

  /// Whether the code that is emitted from `start` has a jump to `next`.
  bool leadsTo(Block start, Block next) {
    if (!next || isJumpedTo(start)) return start == next;
    return llvm::any_of(llvm::predecessors(next), [&](Block from) { return dominates(start, from); });
  }

  std::vector<ir::Type> phiTypes(Block block) const {
    std::vector<ir::Type> types;
    for (const llvm::PHINode& phi : block->phis()) {
      for (const Piece& piece : translator_.piecesOf(phi.getType())) types.push_back(piece.type);
    }
    return types;
  }

  Arrival follow(Builder& builder, Block from, Block to) {
    Arrival arrival{to};
    for (const llvm::PHINode& phi : to->phis()) {
      llvm::append_range(arrival.values, translator_.read(builder, phi.getIncomingValueForBlock(from)));
    }
    return arrival;
  }

  /// Fills the rest of a region. `next` is where the innermost construct leads when it ends in the ordinary way.
  void emitFrom(Builder builder, Arrival at, Block next) {
    while (at.block && !isJumpedTo(at.block)) {
      at = nest_.isHeader(at.block) ? emitLoop(builder, at, next) : emitBlock(builder, at, next);
    }
    if (!at.block) return;
    const Label label = labels_[at.block];
    if (!label.construct) {
      builder.emit(ir::Opcode::Exit);
    } else if (label.continues) {
      builder.continueWith(label.construct, std::move(at.values));
    } else {
      builder.breakFrom(label.construct, std::move(at.values));
    }
  }

  /// Emits the construct that the first of `followers` follows, and all but the last of them, each in a block that the
  /// next follows.
  Arrival emitFollowed(Builder& builder, llvm::ArrayRef<Block> followers,
                       llvm::function_ref<Arrival(Builder&, Block)> emitInnermost) {
    const Block last = followers.back();
    if (followers.size() == 1) return emitInnermost(builder, last);
    const auto level = descend();
    const OpId block = builder.block(phiTypes(last));
    const llvm::SaveAndRestore label(labels_[last], {block});
    Builder inside = builder.inside(block);
    const Arrival previous = emitFollowed(inside, followers.drop_back(), emitInnermost);
    emitFrom(inside, previous, last);
    return {last, builder.kernel()[block].results};
  }

  Arrival emitLoop(Builder& builder, const Arrival& entry, Block next) {
    const Block header = entry.block;
    const auto emitBody = [&](Builder& at, Block after) -> Arrival {
      translator_.locate(at, *header->getTerminator());
      const auto level = descend();
      const OpId loop = at.loop(entry.values, after ? phiTypes(after) : std::vector<ir::Type>{});
      const llvm::SaveAndRestore returns(labels_[return_], {});
      const llvm::SaveAndRestore breaks(labels_[after], {loop});
      const llvm::SaveAndRestore continues(labels_[header], {loop, true});
      Builder body = at.inside(loop);
      const Arrival rest = emitBlock(body, {header, at.kernel()[loop].regions[0].parameters}, header);
      emitFrom(body, rest, header);
      if (!after) at.emit(ir::Opcode::Unreachable);
      return {after, at.kernel()[loop].results};
    };
    const Blocks followers = afterLoop_.lookup(header);
    if (!followers.empty()) return emitFollowed(builder, followers, emitBody);
    return emitBody(builder, leadsTo(header, next) ? next : nullptr);
  }

  Arrival emitBlock(Builder& builder, const Arrival& entry, Block next) {
    const Block block = entry.block;
    llvm::ArrayRef<ir::Value> values = entry.values;
    for (const llvm::PHINode& phi : block->phis()) {
      const size_t count = translator_.piecesOf(phi.getType()).size();
      translator_.bind(&phi, Parts(values.take_front(count)));
      values = values.drop_front(count);
    }
    const llvm::Instruction& end = *block->getTerminator();
    for (const llvm::Instruction& instruction : llvm::make_range(block->getFirstNonPHIIt(), end.getIterator())) {
      translator_.translate(builder, instruction);
    }

    translator_.locate(builder, end);
    const auto* branch = llvm::dyn_cast<llvm::BranchInst>(&end);
    if (!branch) {
      builder.emit(ir::Opcode::Exit);
      return {};
    }
    if (branch->isUnconditional()) return follow(builder, block, branch->getSuccessor(0));

    const Blocks followers = afterBranch_.lookup(block);
    if (followers.empty()) return emitOpenBranch(builder, *branch, next);
    return emitFollowed(builder, followers, [&](Builder& at, Block after) { return emitIf(at, *branch, after); });
  }

  Arrival emitIf(Builder& builder, const llvm::BranchInst& branch, Block after) {
    const auto level = descend();
    const OpId construct = builder.ifElse(translator_.read(builder, branch.getCondition())[0], phiTypes(after));
    const llvm::SaveAndRestore label(labels_[after], {construct});
    for (const unsigned side : {0, 1}) {
      Builder arm = builder.inside(construct, side);
      emitFrom(arm, follow(arm, branch.getParent(), branch.getSuccessor(side)), after);
    }
    return {after, builder.kernel()[construct].results};
  }

  /// A branch whose arms do not meet in a block of their own. If both go on to `next`, they meet on the way there.
  /// Otherwise the arm that leaves goes in the if, and the other comes after it.
  Arrival emitOpenBranch(Builder& builder, const llvm::BranchInst& branch, Block next) {
    const Block arms[] = {branch.getSuccessor(0), branch.getSuccessor(1)};
    const bool goesOn[] = {leadsTo(arms[0], next), leadsTo(arms[1], next)};
    const auto isAfterIf = [&](Block arm) { return !isJumpedTo(arm) && arm->getName().starts_with("if.end"); };
    // A thread that returns from the kernel is not waited for, so `if (c) return;` must not become an if-else.
    const bool returnsEarly = next == return_ && !labels_[next].construct && llvm::any_of(arms, isAfterIf);
    if (goesOn[0] && goesOn[1] && !returnsEarly) return emitIf(builder, branch, next);

    const unsigned leaving = goesOn[0] != goesOn[1] ? goesOn[0] : isAfterIf(arms[0]) || isJumpedTo(arms[1]);
    const auto level = descend();
    const OpId construct = builder.ifElse(translator_.read(builder, branch.getCondition())[0]);
    Builder arm = builder.inside(construct, leaving);
    emitFrom(arm, follow(arm, branch.getParent(), arms[leaving]), nullptr);
    builder.inside(construct, 1 - leaving).breakFrom(construct);
    return follow(builder, branch.getParent(), arms[1 - leaving]);
  }

  const LoopNest nest_;
  Translator& translator_;
  /// The block that does nothing but return, if there is one. It is never emitted: a jump to it is an exit.
  Block return_ = nullptr;
  /// In the order in which they run.
  llvm::DenseMap<Block, Blocks> afterBranch_;
  llvm::DenseMap<Block, Blocks> afterLoop_;
  std::unordered_map<Block, Label> labels_;
  size_t depth_ = 0;
};

}  // namespace

void structurize(llvm::Function& function, Translator& translator, Builder& body) {
  Structurizer(function, translator).run(body);
  passValuesOutOfConstructs(body.kernel());
}

}  // namespace rewarp::frontend
