#include "backend/simt/make_resumable.h"

#include <algorithm>
#include <optional>
#include <span>
#include <unordered_map>
#include <utility>

#include "analysis/uniformity.h"
#include "backend/simt/rendezvous.h"
#include "backend/simt/slot.h"
#include "backend/simt/waiting_stretches.h"
#include "ir/rewrite.h"
#include "ir/walk.h"

namespace rewarp::simt {
namespace {

using ir::Opcode;
using ir::OpId;
using ir::Type;
using ir::Value;

/// Points at which a thread can be suspended are numbered from 1 in program order; 0 means that it is running.
struct Points {
  uint32_t first = 0;
  uint32_t count = 0;
};

/// A run of ops that a resuming thread skips as a whole. It reads values from earlier ones through their slots.
struct Segment {
  OpId guard;
  ir::ValueMap available;
};

class Rewriter {
 public:
  Rewriter(ir::Kernel& kernel, const std::unordered_set<OpId>& waitingLoops, bool suspendAtWarpOps)
      : kernel_(kernel),
        waitingLoops_(waitingLoops),
        suspendAtWarpOps_(suspendAtWarpOps),
        rendezvous_(kernel),
        resumeAt_(kernel, Type::I32, ir::Variable::Space::Local) {}

  /// Emits rounds that run `original`, until each thread has come to one of its exits.
  void run(const ir::Region& original, ir::Builder& b) {
    number(original);
    setPoint(b, 0);
    rendezvous_.start(b);

    const OpId rounds = b.loop({});
    ir::Builder body = b.inside(rounds);
    const Value polling = rendezvous_.hasStatus(body, Status::Polling);
    round_ = body.ifElse(body.emit(Opcode::Or, {rendezvous_.hasStatus(body, Status::Ready), polling}));
    body.inside(round_, 1).breakFrom(round_);
    kernel_[round_].regions[0] = original;
    rewrite(kernel_[round_].regions[0]);
    rendezvous_.settle(body, rounds, !waitingLoops_.empty());
    body.continueWith(rounds);
  }

 private:
  /// A waiting loop's point is the start of its body.
  void number(const ir::Region& region) {
    for (const OpId id : region.ops) {
      const ir::Op& op = kernel_[id];
      const uint32_t own = nextPoint_;
      const bool meetsWarp = suspendAtWarpOps_ && op.has(ir::WarpWide) && op.opcode != Opcode::ActiveMask;
      if (op.has(ir::BlockWide) || meetsWarp || waitingLoops_.contains(id)) ++nextPoint_;
      for (const ir::Region& nested : op.regions) number(nested);
      if (nextPoint_ != own) points_[id] = {own, nextPoint_ - own};
    }
  }

  void rewrite(ir::Region& region) {
    const std::vector<OpId> ops = std::exchange(region.ops, {});
    ir::Builder b(kernel_, region.ops);
    Segment* segment = &beginSegment(b);
    for (const OpId id : ops) {
      b.location = kernel_[id].location;
      if (!points_.contains(id)) {
        place(*segment, id);
      } else if (kernel_[id].has(ir::Construct)) {
        placeConstruct(b, *segment, id);
        segment = &beginSegment(b);
      } else {
        segment = &placeMeeting(b, *segment, id);
      }
    }
    b.emit(Opcode::Unreachable);
  }

  Segment& beginSegment(ir::Builder& b) {
    const OpId guard = b.ifElse(isAt(b, {0, 1}));
    b.inside(guard, 1).breakFrom(guard);
    return segments_.emplace_back(Segment{guard});
  }

  ir::Builder inside(const Segment& segment) { return {kernel_, kernel_[segment.guard].regions[0].ops}; }

  /// For an op without a point in it.
  void place(Segment& segment, OpId id) {
    ir::walk(kernel_, id, [&](OpId nested) {
      for (Value& operand : kernel_[nested].operands) operand = fetch(segment, operand);
    });
    ir::Region& list = kernel_[segment.guard].regions[0];
    list.ops.push_back(id);
    if (kernel_[id].has(ir::Terminator)) redirectJump(list);
    for (ir::Region& nested : kernel_[id].regions) {
      ir::walkRegions(kernel_, nested, [&](ir::Region& region) { redirectJump(region); });
    }
    for (const Value result : kernel_[id].results) define(segment, result, result);
  }

  void define(Segment& segment, Value original, Value value) {
    segment.available[original] = value;
    origins_[original] = &segment;
  }

  Value fetch(Segment& segment, Value value) {
    if (const auto known = segment.available.find(value); known != segment.available.end()) return known->second;
    if (const auto origin = origins_.find(value); origin != origins_.end() && !slots_.contains(value)) {
      // The earlier segment has been closed by its terminator.
      std::vector<OpId> store;
      ir::Builder b(kernel_, store);
      slotOf(value).store(b, origin->second->available.at(value));
      std::vector<OpId>& ops = kernel_[origin->second->guard].regions[0].ops;
      ops.insert(ops.end() - 1, store.begin(), store.end());
    }
    if (!slots_.contains(value)) return value;
    ir::Builder b = inside(segment);
    return segment.available[value] = slotOf(value).load(b);
  }

  const Slot& slotOf(Value value) {
    return slots_.try_emplace(value, kernel_, kernel_.typeOf(value), ir::Variable::Space::Local).first->second;
  }

  void pass(ir::Builder& b, ir::Op& op, std::span<const Value> receivers) {
    for (size_t i = 0; i < receivers.size(); ++i) slotOf(receivers[i]).store(b, op.operands[i]);
    op.operands.clear();
  }

  /// Values reach a construct with a point in it through slots. An exit, and the next turn of a wait, end the round.
  void redirectJump(ir::Region& region) {
    const OpId id = region.ops.back();
    ir::Op& jump = kernel_[id];
    if (jump.target && !points_.contains(jump.target)) return;
    region.ops.pop_back();
    ir::Builder b(kernel_, region.ops, jump.location);
    if (!jump.target) {
      rendezvous_.setStatus(b, Status::Done);
      b.breakFrom(round_);
      return;
    }
    const ir::Op& target = kernel_[jump.target];
    pass(b, jump, jump.opcode == Opcode::Break ? target.results : target.regions[0].parameters);
    if (jump.opcode == Opcode::Continue && waitingLoops_.contains(jump.target)) {
      rendezvous_.setStatus(b, Status::Polling);
      suspend(b, jump.target);
    } else {
      b.append(id);
    }
  }

  Segment& placeMeeting(ir::Builder& b, Segment& before, OpId id) {
    ir::Op& op = kernel_[id];
    for (Value& operand : op.operands) operand = fetch(before, operand);
    ir::Builder arrival = inside(before);
    rendezvous_.arrive(arrival, op, points_.at(id).first);
    suspend(arrival, id);

    resume(b, id);
    Segment& after = beginSegment(b);
    ir::Builder departure = inside(after);
    if (!op.results.empty()) define(after, op.result(), rendezvous_.depart(departure, op));
    return after;
  }

  void placeConstruct(ir::Builder& b, Segment& before, OpId id) {
    ir::Op& op = kernel_[id];
    for (Value& operand : op.operands) operand = fetch(before, operand);
    ir::Builder entry = inside(before);
    for (const Value result : op.results) slotOf(result);
    if (op.opcode == Opcode::Loop) pass(entry, op, op.regions[0].parameters);
    std::optional<Slot> condition;
    if (op.opcode == Opcode::If)
      condition.emplace(kernel_, Type::I1, ir::Variable::Space::Local).store(entry, op.operands[0]);
    entry.breakFrom(before.guard);

    const OpId guard = b.ifElse(b.emit(Opcode::Or, {isAt(b, {0, 1}), isAt(b, points_.at(id))}));
    b.inside(guard, 1).breakFrom(guard);
    ir::Builder within = b.inside(guard, 0);
    if (condition) op.operands[0] = condition->load(within);
    if (waitingLoops_.contains(id)) resume(within, id);
    within.append(id);
    within.breakFrom(guard);

    for (ir::Region& nested : op.regions) rewrite(nested);
    while (!op.results.empty()) kernel_.removeResult(id, op.results.size() - 1);
    while (!op.regions[0].parameters.empty()) kernel_.removeLoopParameter(id, 0);
  }

  Value isAt(ir::Builder& b, Points points) const {
    return b.withConstant(Opcode::ULt, b.withConstant(Opcode::Sub, resumeAt_.load(b), points.first), points.count);
  }

  void setPoint(ir::Builder& b, uint32_t point) const { resumeAt_.store(b, b.constant(Type::I32, point)); }

  void suspend(ir::Builder& b, OpId id) const {
    setPoint(b, points_.at(id).first);
    b.breakFrom(round_);
  }

  void resume(ir::Builder& b, OpId id) const {
    const Value here = isAt(b, {points_.at(id).first, 1});
    resumeAt_.store(b, b.emit(Opcode::Select, {here, b.constant(Type::I32, 0), resumeAt_.load(b)}));
  }

  ir::Kernel& kernel_;
  const std::unordered_set<OpId>& waitingLoops_;
  const bool suspendAtWarpOps_;
  Rendezvous rendezvous_;
  const Slot resumeAt_;
  OpId round_;

  uint32_t nextPoint_ = 1;
  std::unordered_map<OpId, Points> points_;
  std::deque<Segment> segments_;
  std::unordered_map<Value, Segment*> origins_;
  std::unordered_map<Value, Slot> slots_;
};

/// What depends only on values from outside need not be kept, and stays visibly linear.
void hoistThreadConstants(ir::Kernel& kernel, ir::Region& region, ir::Builder& prologue,
                          std::unordered_set<OpId>& staying) {
  std::erase_if(region.ops, [&](OpId id) {
    ir::Op& op = kernel[id];
    if (op.has(ir::Pure) &&
        std::ranges::none_of(op.operands, [&](Value value) { return staying.contains(kernel[value].owner); })) {
      prologue.append(id);
      return true;
    }
    staying.insert(id);
    for (ir::Region& nested : op.regions) hoistThreadConstants(kernel, nested, prologue, staying);
    return false;
  });
}

/// The stretch becomes a kernel of its own, as it were, which leaves its results in slots. One of them says whether the
/// thread came to its end or exited.
void rewriteStretch(ir::Kernel& kernel, const Stretch& stretch, const std::unordered_set<OpId>& waitingLoops) {
  std::vector<OpId>& ops = stretch.region->ops;
  const auto first = std::ranges::find(ops, stretch.first), end = std::ranges::find(ops, stretch.end);
  ir::Region inner{.ops = {first, end}};
  const ir::Region rest{.ops = {end, ops.end()}};
  ops.erase(first, ops.end());

  ir::Builder b(kernel, ops, kernel[stretch.first].location);
  std::unordered_set<OpId> staying;
  hoistThreadConstants(kernel, inner, b, staying);
  const bool mayExit = ir::anyOp(kernel, inner, [](const ir::Op& op) { return op.opcode == Opcode::Exit; });

  ir::Builder last(kernel, inner.ops, b.location);
  std::vector<OpId> loads;
  ir::Builder after(kernel, loads, b.location);
  ir::ValueMap loaded;
  const auto keep = [&](Value value) {
    const Slot slot(kernel, kernel.typeOf(value), ir::Variable::Space::Local);
    slot.store(last, value);
    loaded[value] = slot.load(after);
  };
  ir::walk(kernel, rest, [&](OpId id) {
    for (Value& operand : kernel[id].operands) {
      if (!staying.contains(kernel[operand].owner)) continue;
      if (!loaded.contains(operand)) keep(operand);
      operand = loaded.at(operand);
    }
  });
  if (mayExit) {
    const Slot exited(kernel, Type::I1, ir::Variable::Space::Local);
    exited.store(b, b.constant(Type::I1, 1));
    exited.store(last, last.constant(Type::I1, 0));
    const OpId branch = after.ifElse(exited.load(after));
    after.inside(branch, 0).emit(Opcode::Exit);
    after.inside(branch, 1).breakFrom(branch);
  }
  last.emit(Opcode::Exit);

  Rewriter(kernel, waitingLoops, true).run(inner, b);
  ops.insert(ops.end(), loads.begin(), loads.end());
  ops.insert(ops.end(), rest.ops.begin(), rest.ops.end());
}

}  // namespace

bool barriersAreConvergent(const ir::Kernel& kernel) {
  const analysis::Uniformity uniformity(kernel);
  bool convergent = true;
  ir::walk(kernel, kernel.body,
           [&](ir::OpId id) { convergent &= !kernel[id].has(ir::BlockWide) || uniformity.isConvergent(id); });
  return convergent;
}

void makeResumable(ir::Kernel& kernel, const std::unordered_set<ir::OpId>& waitingLoops, bool suspendAtWarpOps) {
  Rewriter rewriter(kernel, waitingLoops, suspendAtWarpOps);
  ir::Region original = std::exchange(kernel.body, {});
  ir::Builder b(kernel, kernel.body.ops);
  std::unordered_set<OpId> staying;
  hoistThreadConstants(kernel, original, b, staying);
  rewriter.run(original, b);
  b.emit(Opcode::Exit);
}

void makeWaitsResumable(ir::Kernel& kernel, const std::unordered_set<ir::OpId>& waitingLoops) {
  for (const Stretch& stretch : findWaitingStretches(kernel, waitingLoops))
    rewriteStretch(kernel, stretch, waitingLoops);
}

}  // namespace rewarp::simt
