#include "backend/portable/keep_in_step.h"

#include <algorithm>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "analysis/uniformity.h"
#include "backend/simt/slot.h"
#include "ir/rewrite.h"
#include "ir/walk.h"

namespace rewarp::portable {

using namespace ir;
using enum Opcode;
using simt::Slot;

namespace {

constexpr unsigned kMeets = WarpWide | BlockWide;

/// Where an idle thread will take part again.
enum class Goal : uint8_t { End = 1, NextIteration, OtherArm };

/// Flattens constructs that no jump leaves. Those inside them that hold a meeting are *open*, and are flattened too.
class Flattener {
 public:
  explicit Flattener(Kernel& kernel)
      : kernel_(kernel), goal_(kernel, Type::I32, Variable::Space::Local), uses_(kernel.valueCount()) {
    walk(kernel, kernel.body, [&](OpId id) {
      for (const Value operand : kernel[id].operands) ++uses_[operand.index];
    });
  }

  void run(Builder& b, OpId construct) {
    goal_.store(b, b.constant(Type::I32, 0));
    flatten(b, construct);
    for (const Value result : kernel_[construct].results) results_[result] = renamed_.at(result);
  }

  /// What stands for the results of the constructs that `run` was given.
  const ValueMap& results() const { return results_; }

 private:
  static uint32_t codeOf(OpId construct, Goal goal) { return 4 * construct.index + static_cast<uint32_t>(goal); }

  Value isActive(Builder& b) const { return b.withConstant(Eq, goal_.load(b), 0); }

  void wake(Builder& b, OpId construct, Goal goal) const {
    const Value now = goal_.load(b);
    goal_.store(b, b.emit(Select, {b.withConstant(Eq, now, codeOf(construct, goal)), b.constant(Type::I32, 0), now}));
  }

  const Slot& slotOf(Value value) {
    return slots_.try_emplace(value, kernel_, kernel_.typeOf(value), Variable::Space::Local).first->second;
  }

  void receive(Builder& b, std::span<const Value> values) {
    for (const Value value : values) renamed_[value] = slotOf(value).load(b);
  }

  void rename(Op& op) const {
    for (Value& operand : op.operands) {
      if (const auto found = renamed_.find(operand); found != renamed_.end()) operand = found->second;
    }
  }

  void flatten(Builder& b, OpId id) {
    Op& op = kernel_[id];
    b.location = op.location;
    open_.insert(id);
    rename(op);
    if (op.opcode == Loop) {
      flattenLoop(b, id);
    } else if (op.opcode == If) {
      const Value skips = b.emit(And, {isActive(b), b.logicalNot(op.operands[0])});
      goal_.store(b, b.emit(Select, {skips, b.constant(Type::I32, codeOf(id, Goal::OtherArm)), goal_.load(b)}));
      flatten(b, op.regions[0]);
      wake(b, id, Goal::OtherArm);
      flatten(b, op.regions[1]);
    } else {
      flatten(b, op.regions[0]);
    }
    wake(b, id, Goal::End);
    receive(b, op.results);
  }

  void flattenLoop(Builder& b, OpId id) {
    const Op& op = kernel_[id];
    const std::vector<Value>& parameters = op.regions[0].parameters;
    for (size_t i = 0; i < parameters.size(); ++i) slotOf(parameters[i]).store(b, op.operands[i]);
    const OpId loop = b.loop({});
    Builder body = b.inside(loop);
    const OpId over = body.ifElse(body.withConstant(Eq, body.emit(BarrierCount, {isActive(body)}), 0));
    body.inside(over, 0).breakFrom(loop);
    body.inside(over, 1).breakFrom(over);
    receive(body, parameters);
    flatten(body, op.regions[0]);
    wake(body, id, Goal::NextIteration);
    body.continueWith(loop);
  }

  void flatten(Builder& b, const Region& region) {
    std::vector<OpId> run;
    for (const OpId id : region.ops) {
      if (!anyOpHas(kernel_, id, kMeets)) {
        if (kernel_[id].opcode != Unreachable) run.push_back(id);
        continue;
      }
      guard(b, std::exchange(run, {}));
      kernel_[id].has(Construct) ? flatten(b, id) : meet(b, id);
    }
    guard(b, std::move(run));
  }

  void meet(Builder& b, OpId id) {
    Op& op = kernel_[id];
    b.location = op.location;
    rename(op);
    const Value active = isActive(b);
    const Value all = b.constant(Type::I32, ~0U);
    if (op.opcode == ActiveMask) {
      op.opcode = Ballot;
      op.operands = {all, active};
    } else if (op.opcode == Ballot || op.opcode == BarrierCount) {
      op.operands.back() = b.emit(And, {op.operands.back(), active});
    } else if (op.opcode == MatchAny) {
      op.operands[0] = b.emit(And, {op.operands[0], b.emit(Ballot, {all, active})});
    } else if (isShuffle(op.opcode)) {
      op.operands[1] = b.emit(Select, {active, op.operands[1], b.constant(kernel_.typeOf(op.operands[1]), 0)});
    }
    b.append(id);
  }

  /// Only active threads run these ops. Idle ones may as well run the pure ones, whose values then need no slot.
  void guard(Builder& b, std::vector<OpId> ops) {
    std::unordered_map<Value, uint32_t> usesInside;
    std::unordered_set<OpId> staying;
    std::erase_if(ops, [&](OpId id) {
      walk(kernel_, id, [&](OpId nested) { rename(kernel_[nested]); });
      const auto stays = [&](Value value) { return staying.contains(kernel_[value].owner); };
      if (kernel_[id].has(Pure) && std::ranges::none_of(kernel_[id].operands, stays)) {
        b.append(id);
        return true;
      }
      staying.insert(id);
      walk(kernel_, id, [&](OpId nested) {
        for (const Value operand : kernel_[nested].operands) ++usesInside[operand];
      });
      return false;
    });
    if (ops.empty()) return;

    const OpId branch = b.ifElse(isActive(b));
    b.inside(branch, 1).breakFrom(branch);
    Builder inside = b.inside(branch, 0);
    std::vector<Value> kept;
    for (const OpId id : ops) {
      inside.append(id);
      for (const Value result : kernel_[id].results) {
        if (usesInside[result] != uses_[result.index]) slotOf(kept.emplace_back(result)).store(inside, result);
      }
    }
    if (!kernel_[ops.back()].has(Terminator)) inside.breakFrom(branch);
    walkRegions(kernel_, kernel_[branch].regions[0], [&](Region& region) { idleInsteadOfJumping(region, branch); });
    receive(b, kept);
  }

  void idleInsteadOfJumping(Region& region, OpId branch) {
    const Op& jump = kernel_[region.ops.back()];
    if (!open_.contains(jump.target)) return;
    region.ops.pop_back();
    Builder b(kernel_, region.ops, jump.location);
    const Op& target = kernel_[jump.target];
    const std::vector<Value>& receivers = jump.opcode == Break ? target.results : target.regions[0].parameters;
    for (size_t i = 0; i < receivers.size(); ++i) slotOf(receivers[i]).store(b, jump.operands[i]);
    goal_.store(b, b.constant(Type::I32, codeOf(jump.target, jump.opcode == Break ? Goal::End : Goal::NextIteration)));
    b.breakFrom(branch);
  }

  Kernel& kernel_;
  const Slot goal_;  ///< 0 while the thread is active.
  std::vector<uint32_t> uses_;
  std::unordered_set<OpId> open_;
  std::unordered_map<Value, Slot> slots_;
  ValueMap renamed_;
  ValueMap results_;
};

/// Where some threads may exit before others meet.
void gatherEarlyExits(Kernel& kernel) {
  const analysis::Uniformity uniformity(kernel);
  const std::vector<OpId>& ops = kernel.body.ops;
  const auto first = std::ranges::find_if(ops, [&](OpId id) {
    bool parts = false;
    walk(kernel, id, [&](OpId nested) { parts |= kernel[nested].opcode == Exit && uniformity.diverges(nested); });
    return parts;
  });
  const bool meetLater = std::any_of(first, ops.end(), [&](OpId id) { return anyOpHas(kernel, id, kMeets); });
  if (meetLater) gatherExits(kernel, first - ops.begin());
}

}  // namespace

OpId gatherExits(Kernel& kernel, size_t first) {
  std::vector<OpId>& ops = kernel.body.ops;
  std::vector<OpId> rest(ops.begin() + first, ops.end());
  ops.resize(first);
  Builder b(kernel, ops, kernel.location);
  const OpId block = b.block();
  b.emit(Exit);
  kernel[block].regions[0].ops = std::move(rest);
  walk(kernel, block, [&](OpId id) {
    if (kernel[id].opcode != Exit) return;
    kernel[id].opcode = Break;
    kernel[id].target = block;
  });
  return block;
}

void keepInStep(Kernel& kernel) {
  if (!anyOpHas(kernel, kernel.body, kMeets)) return;
  gatherEarlyExits(kernel);
  const analysis::Uniformity uniformity(kernel);
  Flattener flattener(kernel);
  // A jump out of a construct that diverges makes its target diverge, so none leaves the outermost.
  const auto visit = [&](const auto& self, Region& region) -> void {
    for (const OpId id : std::exchange(region.ops, {})) {
      Builder b(kernel, region.ops);
      const bool holdsMeeting = kernel[id].has(Construct) && anyOpHas(kernel, id, kMeets);
      if (holdsMeeting && uniformity.diverges(id)) {
        flattener.run(b, id);
        continue;
      }
      b.append(id);
      for (Region& nested : kernel[id].regions) {
        if (holdsMeeting) self(self, nested);
      }
    }
  };
  visit(visit, kernel.body);
  replaceUses(kernel, kernel.body, flattener.results());
}

}  // namespace rewarp::portable
