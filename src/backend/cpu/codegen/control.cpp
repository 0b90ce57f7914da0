// Control flow is written twice. The full version assumes that every lane is active, and so needs no masks: a branch
// on a varying condition is a real branch for as long as the lanes agree. When they do not, it jumps into a masked copy
// of the innermost construct that all the lanes will leave together, and takes over again at that construct's end.

#include "backend/cpu/codegen/control.h"

#include <llvm/IR/MDBuilder.h>

#include <memory>
#include <unordered_map>
#include <unordered_set>

#include "backend/cpu/codegen/atomics.h"
#include "backend/cpu/codegen/host_calls.h"
#include "backend/cpu/codegen/memory.h"
#include "backend/cpu/codegen/predicates.h"
#include "backend/cpu/codegen/record_access.h"
#include "backend/cpu/codegen/resumption.h"
#include "backend/cpu/codegen/warp_ops.h"
#include "ir/walk.h"

namespace rewarp::cpu {
namespace {

using ir::Opcode;
using ir::OpId;
using llvm::BasicBlock;
using llvm::Value;

/// Each level of varying branches in the full version adds a masked copy of what it holds.
constexpr int kDeepestSpeculation = 4;
constexpr int kLongestUnspeculated = 24;
constexpr uint32_t kOddsOfAgreeing = 8;

/// A construct's masks, which all its copies share.
struct State {
  Variables arrived;                      ///< Lanes that wait at its end.
  Variables pending;                      ///< Lanes that wait for its other arm or its next iteration.
  std::vector<Variables> nextParameters;  ///< Of a loop whose lanes continue apart.
};

/// One copy of a construct, while it is being written.
struct Scope {
  OpId op;
  BasicBlock* end = nullptr;
  BasicBlock* header = nullptr;
  /// Where to go when no lane is left on the present path; null if no lane can be waiting in this construct.
  BasicBlock* resume = nullptr;
  bool needsMaskedCopy = false;
};

class ControlEmitter {
 public:
  ControlEmitter(Function& f, const Shapes& shapes, const ir::Region& body, Value* firstThread)
      : f_(f),
        b_(f.b),
        kernel_(f.kernel),
        control_(shapes.control()),
        lanes_(f, shapes, firstThread),
        active_(newMask()) {
    if (shapes.gang().threads == 1) return;
    records_ = findRecordAccesses(kernel_, body, shapes, f.provenance, f.variant.huge);
    std::vector<OpId> path;
    findOpenConstructs(body, path);
  }

  void emitBlock() {
    scopes_.push_back({.end = f_.newBlock("block.end")});
    resumption_ = std::make_unique<Resumption>(lanes_);
    emitRegion(kernel_.body);
    b_.SetInsertPoint(scopes_.back().end);
  }

  /// `present` is null when the gang is full.
  void emitGang(OpId loop, Value* present) {
    if (present != nullptr) {
      BasicBlock* partial = f_.newBlock("gang.partial");
      BasicBlock* whole = f_.newBlock("gang.whole");
      b_.CreateCondBr(b_.CreateICmpULT(present, b_.getInt32(lanes_.gang.threads)), partial, whole);
      b_.SetInsertPoint(partial);
      Mask mask;
      for (unsigned first = 0; first < lanes_.gang.threads; first += lanes_.gang.lanes) {
        Value* limit = b_.CreateVectorSplat(lanes_.gang.lanes, present);
        mask.push_back(lanes_.toMask(b_.CreateICmpSLT(lanes_.sequence(b_.getInt32Ty(), first), limit)));
      }
      leaveForMaskedCopy(loop, mask);
      b_.SetInsertPoint(whole);
    }
    emitConstruct(loop);
  }

 private:
  /// A construct is open if some lanes may jump out of it while others reach its end.
  void findOpenConstructs(const ir::Region& region, std::vector<OpId>& path) {
    for (const OpId id : region.ops) {
      const ir::Op& op = kernel_[id];
      path.push_back(id);
      for (const ir::Region& nested : op.regions) findOpenConstructs(nested, path);
      path.pop_back();
      if (!op.target || !control_.diverges(id)) continue;
      for (size_t depth = path.size(); depth-- > 0 && path[depth] != op.target;) open_.insert(path[depth]);
    }
  }

  void emitRegion(const ir::Region& region) {
    for (const OpId id : region.ops) {
      const ir::Op& op = kernel_[id];
      if (op.has(ir::Pure)) {
        lanes_.compute(op);
      } else if (op.opcode == Opcode::Threads) {
        emitThreadLoop(id);
      } else if (op.opcode == Opcode::GridBarrier) {
        resumption_->emitGridBarrier(id, scopes_.front().end);
      } else if (op.has(ir::Construct)) {
        emitConstruct(id);
      } else if (op.has(ir::Terminator)) {
        emitJump(id);
      } else {
        emitEffect(id);
      }
    }
  }

  void emitEffect(OpId id) {
    const ir::Op& op = kernel_[id];
    const Mask mask = this->mask();
    if (const auto record = records_.find(id); record != records_.end() && !masked_) {
      const auto& fields = record->second->fields;
      f_.remark(op.location, op.has(ir::Reads) ? "load: whole vectors, split into fields"
                                               : "store: fields merged into whole vectors");
      if (id == (op.has(ir::Reads) ? fields.front() : fields.back()).op) emitRecordAccess(lanes_, *record->second);
    } else if (ir::isReadModifyWrite(op.opcode)) {
      emitReadModifyWrite(lanes_, op, mask);
    } else if (op.has(ir::Reads | ir::Writes)) {
      emitAccess(lanes_, op, mask);
    } else if (op.has(ir::WarpWide)) {
      emitWarpOp(lanes_, op, mask);
    } else if (op.opcode == Opcode::Prefetch) {
      if (!masked_) emitPrefetch(lanes_, op.operands[0]);
    } else if (op.opcode == Opcode::Fence) {
      emitFence(f_, op);
    } else {
      emitHostCall(lanes_, op, mask);
    }
  }

  void emitThreadLoop(OpId id) {
    const ThreadLoopPlan plan(f_, id);
    Value* count = lanes_.scalar(kernel_[id].operands[0]);
    const uint32_t threads = plan.shapes.gang().threads;
    f_.countedLoop(b_.getInt32(0), count, uint64_t{threads} * plan.copies, [&](Value* first) {
      for (uint32_t copy = 0; copy < plan.copies; ++copy)
        cpu::emitGang(f_, plan, b_.CreateAdd(first, b_.getInt32(copy * threads)), count);
    });
  }

  void emitConstruct(OpId id) {
    scopes_.push_back({.op = id, .end = f_.newBlock("end")});
    emitInside(id);
    const Scope scope = scopes_.back();
    scopes_.pop_back();
    const bool mayBePartial = kernel_[id].opcode == Opcode::Threads && entries_.contains(id);
    if (scope.needsMaskedCopy || mayBePartial) emitMaskedCopy(scope);
    b_.SetInsertPoint(scope.end);
  }

  /// Only the jumps from the full version lead into the copy.
  void emitMaskedCopy(const Scope& full) {
    masked_ = full.op;
    b_.SetInsertPoint(f_.newBlock("unused"));
    emitConstruct(full.op);
    b_.CreateBr(full.end);
    masked_ = {};
  }

  void leaveForMaskedCopy(OpId at, const Mask& mask) {
    write(active_, mask);
    b_.CreateBr(entries_[at] = f_.newBlock("masked"));
  }

  void emitInside(OpId id) {
    const ir::Op& op = kernel_[id];
    if (const auto entry = entries_.find(id); masked_ && entry != entries_.end()) {
      enter(entry->second);
      entries_.erase(entry);
    }
    const Mask before = mask();
    const bool diverges = masked_ && (control_.diverges(id) || op.opcode == Opcode::Threads);
    BasicBlock* after = scopes_.back().end;
    if (masked_) {
      reset(id);
      scopes_.back().end = f_.newBlock("join");
      scopes_.back().resume = diverges ? scopes_.back().end : nullptr;
    }

    if (op.opcode == Opcode::Loop) {
      emitLoop(id);
    } else if (op.opcode != Opcode::If) {
      emitRegion(op.regions[0]);
    } else if (lanes_.shapes.isUniform(op.operands[0])) {
      emitUniformIf(op);
    } else if (masked_) {
      emitMaskedIf(id, before);
    } else {
      emitSpeculativeIf(id);
    }
    if (masked_) join(id, before, std::exchange(scopes_.back().end, after));
  }

  /// Sets the mask for what follows a construct.
  void join(OpId id, const Mask& before, BasicBlock* block) {
    b_.SetInsertPoint(block);
    scopes_.back().resume = nullptr;
    BasicBlock* after = scopes_.back().end;
    if (open_.contains(id)) {
      const Mask arrived = read(stateOf(id).arrived);
      write(active_, arrived);
      b_.CreateCondBr(lanes_.any(arrived), after, resumePoint());
      return;
    }
    // The outermost construct of a copy is entered in its middle, and hands back to the full version.
    if (masked_ != id) write(active_, before);
    b_.CreateBr(after);
  }

  void emitUniformIf(const ir::Op& op) {
    BasicBlock* arms[] = {f_.newBlock("then"), f_.newBlock("else")};
    b_.CreateCondBr(lanes_.scalar(op.operands[0]), arms[0], arms[1]);
    for (const int arm : {0, 1}) {
      b_.SetInsertPoint(arms[arm]);
      emitRegion(op.regions[arm]);
    }
  }

  /// A short branch on data that touches only the block's memory gains too little from a second version.
  bool isCheapToMask(OpId id) const {
    if (open_.contains(id) || !lanes_.shapes.of(kernel_[id].operands[0]).irregular) return false;
    int size = 0;
    return !ir::anyOp(kernel_, id, [&](const ir::Op& op) {
      if (op.has(ir::Reads | ir::Writes) && !f_.provenance.staysInBlock(op.operands[0])) return true;
      return op.opcode == Opcode::Loop || (op.opcode != Opcode::Constant && ++size > kLongestUnspeculated);
    });
  }

  void emitSpeculativeIf(OpId id) {
    const ir::Op& op = kernel_[id];
    f_.remark(op.location, "branch: may differ between lanes, and is masked when it does");
    ++speculation_;
    // The likelier arm is tested first.
    const ir::Op& firstEnd = kernel_[op.regions[0].ops.back()];
    const bool leavesLoop = firstEnd.opcode == Opcode::Break && kernel_[firstEnd.target].opcode == Opcode::Loop;
    for (const int arm : {leavesLoop ? 1 : 0, leavesLoop ? 0 : 1}) {
      if (speculation_ > kDeepestSpeculation || isCheapToMask(id)) break;
      BasicBlock* agreed = f_.newBlock("agreed");
      BasicBlock* rest = f_.newBlock("mixed");
      b_.CreateCondBr(emitHoldsInAllLanes(lanes_, op.operands[0], arm == 0), agreed, rest,
                      llvm::MDBuilder(b_.getContext()).createBranchWeights(kOddsOfAgreeing, 1));
      b_.SetInsertPoint(agreed);
      emitRegion(op.regions[arm]);
      b_.SetInsertPoint(rest);
    }
    --speculation_;

    auto scope = scopes_.rbegin();
    for (; open_.contains(scope->op); ++scope) reset(std::next(scope)->op);
    scope->needsMaskedCopy = true;
    leaveForMaskedCopy(id, lanes_.explicitMask({}));
  }

  void emitMaskedIf(OpId id, const Mask& before) {
    const ir::Op& op = kernel_[id];
    write(stateOf(id).pending, lanes_.where(before, op.operands[0], false));
    BasicBlock* otherArm = f_.newBlock("else");
    scopes_.back().resume = otherArm;
    emitArm(op.regions[0], lanes_.where(before, op.operands[0], true));
    b_.SetInsertPoint(otherArm);
    scopes_.back().resume = scopes_.back().end;
    emitArm(op.regions[1], read(stateOf(id).pending));
  }

  /// Code may count on having an active lane, but a bare jump is cheaper to run than to skip.
  void emitArm(const ir::Region& arm, const Mask& mask) {
    write(active_, mask);
    if (arm.ops.size() > 1) {
      BasicBlock* body = f_.newBlock("arm");
      b_.CreateCondBr(lanes_.any(mask), body, scopes_.back().resume);
      b_.SetInsertPoint(body);
    }
    emitRegion(arm);
  }

  void emitLoop(OpId id) {
    const ir::Op& op = kernel_[id];
    const std::vector<ir::Value>& parameters = op.regions[0].parameters;
    assign(parameters, op.operands);
    BasicBlock* header = scopes_.back().header = f_.newBlock("loop");
    enter(header);
    if (!masked_ || !control_.continuesApart(id)) return emitRegion(op.regions[0]);

    const State& state = stateOf(id);
    BasicBlock* latch = scopes_.back().resume = f_.newBlock("latch");
    clear(state.pending);
    emitRegion(op.regions[0]);
    b_.SetInsertPoint(latch);
    for (size_t i = 0; i < parameters.size(); ++i) lanes_.define(parameters[i], read(state.nextParameters[i]));
    write(active_, read(state.pending));
    b_.CreateCondBr(lanes_.any(mask()), header, scopes_.back().end);
  }

  void emitJump(OpId id) {
    const ir::Op& jump = kernel_[id];
    if (!jump.target) {
      b_.CreateBr(masked_ ? resumePoint() : scopes_.front().end);
      return;
    }
    const Scope& target =
        *std::find_if(scopes_.rbegin(), scopes_.rend(), [&](const Scope& s) { return s.op == jump.target; });
    const bool continues = jump.opcode == Opcode::Continue;
    const ir::Op& construct = kernel_[jump.target];
    const std::vector<ir::Value>& receivers = continues ? construct.regions[0].parameters : construct.results;
    if (!masked_ || !control_.diverges(id)) {
      assign(receivers, jump.operands);
      if (masked_ && !continues) write(stateOf(jump.target).arrived, mask());
      b_.CreateBr(continues ? target.header : target.end);
      return;
    }

    const State& state = stateOf(jump.target);
    const Mask leaving = mask();
    for (size_t i = 0; i < receivers.size(); ++i) {
      const Variables& home = continues ? state.nextParameters[i] : lanes_.homeOf(receivers[i]);
      Values pieces = lanes_.piecesFor(receivers[i], jump.operands[i]);
      for (size_t k = 0; k < pieces.size() && !lanes_.shapes.isUniform(receivers[i]); ++k) {
        pieces[k] = b_.CreateSelect(lanes_.toCondition(leaving[k]), pieces[k], f_.read(home[k]));
      }
      write(home, pieces);
    }
    const Variables& waiting = continues ? state.pending : state.arrived;
    for (size_t k = 0; k < leaving.size(); ++k)
      b_.CreateStore(b_.CreateOr(f_.read(waiting[k]), leaving[k]), waiting[k]);
    b_.CreateBr(resumePoint());
  }

  void assign(const std::vector<ir::Value>& receivers, const std::vector<ir::Value>& values) {
    std::vector<Values> pieces;
    pieces.reserve(receivers.size());
    for (size_t i = 0; i < receivers.size(); ++i) pieces.push_back(lanes_.piecesFor(receivers[i], values[i]));
    for (size_t i = 0; i < receivers.size(); ++i) lanes_.define(receivers[i], pieces[i]);
  }

  BasicBlock* resumePoint() const {
    for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
      if (scope->resume != nullptr) return scope->resume;
    }
    return scopes_.front().end;
  }

  State& stateOf(OpId id) {
    const auto [entry, isNew] = states_.try_emplace(id);
    if (!isNew) return entry->second;
    entry->second = {newMask(), newMask()};
    for (const ir::Value parameter : kernel_[id].regions[0].parameters) {
      Variables& next = entry->second.nextParameters.emplace_back();
      for (llvm::AllocaInst* home : lanes_.homeOf(parameter)) next.push_back(f_.newVariable(home->getAllocatedType()));
    }
    return entry->second;
  }

  /// No lane waits in the construct. What jumps blend into is cleared too, or it would stay live round outer loops.
  void reset(OpId id) {
    const State& state = stateOf(id);
    clear(state.arrived);
    clear(state.pending);
    for (const Variables& next : state.nextParameters) clear(next);
    for (const ir::Value result : kernel_[id].results) clear(lanes_.homeOf(result));
  }

  void enter(BasicBlock* block) {
    b_.CreateBr(block);
    b_.SetInsertPoint(block);
  }

  Mask mask() { return masked_ ? read(active_) : Mask{}; }

  Variables newMask() {
    Variables mask;
    for (unsigned i = 0; i < lanes_.gang.vectors(); ++i)
      mask.push_back(f_.newVariable(lanes_.vectorType(ir::Type::I1)));
    return mask;
  }

  Values read(llvm::ArrayRef<llvm::AllocaInst*> variables) {
    Values values;
    for (llvm::AllocaInst* variable : variables) values.push_back(f_.read(variable));
    return values;
  }

  void write(llvm::ArrayRef<llvm::AllocaInst*> variables, const Values& values) {
    for (const auto [variable, value] : llvm::zip_equal(variables, values)) b_.CreateStore(value, variable);
  }

  void clear(llvm::ArrayRef<llvm::AllocaInst*> variables) {
    for (llvm::AllocaInst* variable : variables)
      b_.CreateStore(llvm::Constant::getNullValue(variable->getAllocatedType()), variable);
  }

  Function& f_;
  llvm::IRBuilder<>& b_;
  const ir::Kernel& kernel_;
  const analysis::Uniformity& control_;
  Lanes lanes_;
  std::unique_ptr<Resumption> resumption_;  ///< Only for the block's own code.
  RecordAccesses records_;
  std::unordered_set<OpId> open_;

  std::deque<Scope> scopes_;
  std::unordered_map<OpId, State> states_;
  /// Where the full version enters a masked copy that is not written yet.
  std::unordered_map<OpId, BasicBlock*> entries_;
  const Variables active_;
  OpId masked_;  ///< The construct whose masked copy is being written, if any.
  int speculation_ = 0;
};

}  // namespace

void emitBlock(Function& f) {
  const Shapes shapes(f.kernel, f.kernel.body, Gang{}, f.ranges, false);
  ControlEmitter(f, shapes, f.kernel.body, nullptr).emitBlock();
}

void emitGang(Function& f, const ThreadLoopPlan& plan, Value* first, Value* count) {
  const ir::Op& loop = f.kernel[plan.loop];
  const uint32_t threads = plan.shapes.gang().threads;
  const bool divides = f.ranges.of(loop.operands[0]).trailingZeros >= llvm::Log2_32(threads);
  ControlEmitter(f, plan.shapes, loop.regions[0], first)
      .emitGang(plan.loop, divides ? nullptr : f.b.CreateSub(count, first));
}

}  // namespace rewarp::cpu
