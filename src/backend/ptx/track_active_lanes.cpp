#include "backend/ptx/track_active_lanes.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "analysis/jumps.h"
#include "analysis/waiting.h"
#include "backend/simt/lane_drift.h"
#include "backend/simt/linearize_threads.h"
#include "ir/rewrite.h"
#include "ir/walk.h"
#include "transform/optimize.h"
#include "transform/queries.h"

namespace rewarp::nvptx {

using namespace ir;
using enum Opcode;

namespace {

template <typename Root>
bool asksForLanes(const Kernel& kernel, const Root& root) {
  return anyOp(kernel, root, [](const Op& op) { return op.opcode == ActiveMask; });
}

/// A block around some ops that every jump out of them ends first, so that all the lanes that entered meet after it and
/// can vote on who goes where. Its results are the number of the way out, and then the operands for each way.
class Funnel {
 public:
  /// `ops` end with a jump.
  Funnel(Builder& out, std::vector<OpId> ops) : kernel_(out.kernel()), block_(out.block()) {
    Region& region = kernel_[block_].regions[0];
    region.ops = std::move(ops);
    std::unordered_set<OpId> inside;
    kernel_.addResult(block_, Type::I32);
    walk(kernel_, region, [&](OpId id) {
      const Op& op = kernel_[id];
      inside.insert(id);
      if (!op.target || inside.contains(op.target) || find(op.opcode, op.target) != ways_.size()) return;
      Way& way = ways_.emplace_back(Way{op.opcode, op.target});
      for (const Value operand : op.operands)
        way.operands.push_back(kernel_.addResult(block_, kernel_.typeOf(operand)));
    });
    walkRegions(kernel_, region, [&](Region& nested) { redirect(nested); });
  }

  Region& contents() const { return kernel_[block_].regions[0]; }

  Value takes(Builder& out, Opcode jump, OpId target) const {
    return out.withConstant(Eq, kernel_[block_].results[0], find(jump, target));
  }

  /// Appends a guard for each way but that to `except`, whose operands it returns.
  std::optional<std::vector<Value>> dispatch(Builder& out, Opcode jump, OpId except) const {
    std::optional<std::vector<Value>> rest;
    for (const Way& way : ways_) {
      if (way.jump == jump && way.target == except) {
        rest = way.operands;
        continue;
      }
      const OpId id = kernel_.addOp({.opcode = way.jump, .operands = way.operands, .target = way.target});
      transform::appendGuard(out, takes(out, way.jump, way.target), {id});
    }
    return rest;
  }

 private:
  struct Way {
    Opcode jump;
    OpId target;
    std::vector<Value> operands;
  };

  size_t find(Opcode jump, OpId target) const {
    return std::ranges::find_if(ways_, [&](const Way& way) { return way.jump == jump && way.target == target; }) -
           ways_.begin();
  }

  void redirect(Region& region) {
    const Op& jump = kernel_[region.ops.back()];
    const size_t taken = find(jump.opcode, jump.target);
    if (taken == ways_.size()) return;
    region.ops.pop_back();
    Builder out(kernel_, region.ops, jump.location);
    std::vector<Value> results{out.constant(Type::I32, taken)};
    for (size_t way = 0; way < ways_.size(); ++way) {
      for (size_t i = 0; i < ways_[way].operands.size(); ++i) {
        results.push_back(way == taken ? jump.operands[i] : out.constant(kernel_.typeOf(ways_[way].operands[i]), 0));
      }
    }
    out.breakFrom(block_, std::move(results));
  }

  Kernel& kernel_;
  const OpId block_;
  std::vector<Way> ways_;
};

/// `lanes` is always a mask whose every lane either gets to that place or exits, and a vote leaves out the latter.
class Tracker {
 public:
  explicit Tracker(Kernel& kernel) : kernel_(kernel) {}

  void run() {
    std::vector<OpId> prologue;
    visit(kernel_.body, Builder(kernel_, prologue).constant(Type::I32, UINT32_MAX));
    kernel_.body.ops.insert(kernel_.body.ops.begin(), prologue[0]);
    replaceUses(kernel_, kernel_.body, replacements_);
  }

 private:
  void visit(Region& region, Value lanes) {
    auto remaining = std::ranges::count_if(region.ops, [&](OpId id) { return asksForLanes(kernel_, id); });
    if (remaining == 0) return;
    for (const OpId id : std::exchange(region.ops, {})) {
      Builder out(kernel_, region.ops, kernel_[id].location);
      remaining -= asksForLanes(kernel_, id);
      if (remaining != 0 && kernel_[id].has(Construct) && analysis::jumpsOut(kernel_, id)) {
        lanes = appendInFunnel(out, id, lanes);
      } else {
        append(out, id, lanes);
      }
    }
  }

  void append(Builder& out, OpId id, Value lanes) {
    Op& op = kernel_[id];
    if (op.opcode == ActiveMask) {
      op.operands = {lanes, out.constant(Type::I1, 1)};
      op.opcode = Ballot;
    } else if (op.opcode == Block) {
      visit(op.regions[0], lanes);
    } else if (op.opcode == If && asksForLanes(kernel_, id)) {
      const Value taking = out.emit(Ballot, {lanes, op.operands[0]});
      visit(op.regions[0], taking);
      visit(op.regions[1], out.emit(Xor, {lanes, taking}));
    } else if (op.opcode == Loop && asksForLanes(kernel_, id)) {
      visitLoop(id, lanes);
    }
    out.append(id);
  }

  /// Returns the lanes that go on after the construct.
  Value appendInFunnel(Builder& out, OpId id, Value lanes) {
    // The construct's end is one more way out: a break from a block that is in no region.
    const OpId goesOn = kernel_.addOp({.opcode = Block});
    const OpId end = kernel_.addOp({.opcode = Break, .target = goesOn});
    const std::vector<Value> results = std::exchange(kernel_[id].results, {});
    for (const Value result : results) kernel_[end].operands.push_back(kernel_.addResult(id, kernel_.typeOf(result)));

    const Funnel funnel(out, {id, end});
    visit(funnel.contents(), lanes);
    const Value staying = out.emit(Ballot, {lanes, funnel.takes(out, Break, goesOn)});
    const std::vector<Value> values = *funnel.dispatch(out, Break, goesOn);
    for (size_t i = 0; i < results.size(); ++i) replacements_[results[i]] = values[i];
    return staying;
  }

  void visitLoop(OpId id, Value entering) {
    Op& loop = kernel_[id];
    Builder out(kernel_, loop.regions[0].ops, loop.location);
    const Funnel funnel(out, std::exchange(loop.regions[0].ops, {}));
    loop.operands.push_back(entering);
    const Value lanes = kernel_.addLoopParameter(id, Type::I32);
    visit(funnel.contents(), lanes);
    const Value continuing = out.emit(Ballot, {lanes, funnel.takes(out, Continue, id)});
    std::optional<std::vector<Value>> next = funnel.dispatch(out, Continue, id);
    if (!next) return void(out.emit(Unreachable));
    next->push_back(continuing);
    out.continueWith(id, std::move(*next));
  }

  Kernel& kernel_;
  ValueMap replacements_;
};

bool lanesMayWaitForOthers(Kernel kernel, Dim3 block) {
  simt::linearizeThreads(kernel, block, false);
  transform::optimize(kernel, Dim3{static_cast<uint32_t>(block.count())});
  return !analysis::findWaitingLoops(kernel).empty() || simt::lanesMeetOutOfStep(kernel, block.count());
}

}  // namespace

void trackActiveLanes(Kernel& kernel, std::optional<Dim3> block) {
  constexpr Dim3 kAnyBlock{32, 8, 4};
  if (asksForLanes(kernel, kernel.body) && !lanesMayWaitForOthers(kernel, block.value_or(kAnyBlock)))
    Tracker(kernel).run();
}

}  // namespace rewarp::nvptx
