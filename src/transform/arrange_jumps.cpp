#include "transform/arrange_jumps.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "ir/evaluate.h"
#include "ir/walk.h"
#include "transform/queries.h"

namespace rewarp::transform {
namespace {

using namespace ir;

/// The most pure ops that are copied or run early for the sake of one jump.
constexpr size_t kMaxMovedOps = 12;
/// Each guard that becomes an `if` nests the rest of its region one deeper, so a longer run of them stays flat.
constexpr ptrdiff_t kMaxGuards = 256;

class Arranger {
 public:
  explicit Arranger(Kernel& kernel) : kernel_(kernel) {}

  bool run() {
    visit(kernel_.body, 0);
    return changed_;
  }

 private:
  using Ops = std::vector<OpId>;

  void visit(Region& region, int depth) {
    Ops& ops = region.ops;
    absorbIntoLast(ops);
    for (const OpId id : ops) {
      if (kernel_[id].has(Construct)) depths_[id] = depth;
      for (Region& nested : kernel_[id].regions) visit(nested, depth + 1);
    }
    const bool staysFlat = std::ranges::count_if(ops, [&](OpId id) { return isGuard(kernel_, id); }) > kMaxGuards;
    for (size_t i = staysFlat ? 0 : ops.size(); i-- > 0;) {
      if (kernel_[ops[i]].opcode != Opcode::If) continue;
      if (!isGuard(kernel_, ops[i])) {
        liftGuard(ops, i);
      } else if (!settleGuard(ops, i)) {
        threadThroughGuard(ops, i);
      }
    }
    dissolveLast(ops);
  }

  /// Lower is further out. No rank for a jump to a construct that the walk has not entered.
  std::optional<int> rank(const Op& jump) const {
    if (!jump.target) return jump.opcode == Opcode::Exit ? -1 : -2;
    const auto it = depths_.find(jump.target);
    if (it == depths_.end()) return std::nullopt;
    return 2 * it->second + (jump.opcode == Opcode::Continue ? 1 : 0);
  }

  bool holdsBarrier(std::span<const OpId> ops) const {
    return std::ranges::any_of(ops, [&](OpId id) { return anyOpHas(kernel_, id, BlockWide); });
  }

  /// The last op before the terminator, apart from constants.
  Ops::iterator lastOf(Ops& ops) const {
    const auto last =
        std::find_if(ops.rbegin() + 1, ops.rend(), [&](OpId id) { return kernel_[id].opcode != Opcode::Constant; });
    return last == ops.rend() ? ops.end() - 1 : last.base() - 1;
  }

  /// Gives each break of the last construct the operands that the terminator would have after it. Returns the breaks.
  Ops passTerminatorOperands(Ops& ops) {
    const auto last = lastOf(ops);
    const OpId id = *last;
    std::rotate(last, last + 1, ops.end() - 1);
    Ops breaks = breaksOf(kernel_, id);
    for (const OpId jump : breaks) {
      std::vector<Value> operands = kernel_[ops.back()].operands;
      for (Value& operand : operands) {
        if (kernel_[operand].owner == id) operand = kernel_[jump].operands[kernel_[operand].position];
      }
      kernel_[jump].operands = std::move(operands);
    }
    changed_ = true;
    return breaks;
  }

  /// Makes `jumps`, which are in the construct `id` and go where `terminator` goes after it, leave by its end.
  void leaveByEnd(OpId id, const Ops& jumps, Op& terminator, const std::vector<Type>& types) {
    Op& op = kernel_[id];
    op.results.clear();
    for (const Type type : types) kernel_.addResult(id, type);
    terminator.operands = op.results;
    for (const OpId jump : jumps) {
      kernel_[jump].opcode = Opcode::Break;
      kernel_[jump].target = id;
    }
    changed_ = true;
  }

  /// The jump out of a loop that stays nearest.
  const Op* nearestEscape(OpId loop) const {
    const Op* nearest = nullptr;
    walk(kernel_, loop, [&](OpId id) {
      const Op& op = kernel_[id];
      if (op.has(Terminator) && rank(op) && (nearest == nullptr || rank(op) > rank(*nearest))) nearest = &op;
    });
    return nearest;
  }

  /// Jumps out of a final `if` or loop that go where its end leads become breaks from it.
  void absorbIntoLast(Ops& ops) {
    const OpId id = *lastOf(ops);
    const Op& op = kernel_[id];
    if (op.opcode != Opcode::If && op.opcode != Opcode::Loop) return;
    Op& terminator = kernel_[ops.back()];
    const Op* model = &terminator;
    if (terminator.opcode == Opcode::Unreachable) {
      model = op.opcode == Opcode::Loop && breaksOf(kernel_, id).empty() ? nearestEscape(id) : nullptr;
      if (model == nullptr || model->opcode == Opcode::Unreachable) return;
    }
    const Ops jumps = findJumps(kernel_, op.regions, model->opcode, model->target);
    if (jumps.empty() || (model->opcode == Opcode::Exit && holdsBarrier({&id, 1}))) return;
    passTerminatorOperands(ops);
    terminator.opcode = model->opcode;
    terminator.target = model->target;
    leaveByEnd(id, jumps, terminator, typesOf(kernel_, model->operands));
  }

  /// Breaks from a final block go straight to where its end leads. So do those of a final `if` that has a barrier
  /// and leads to the exit, because the threads that skip the barrier must be seen to exit.
  void dissolveLast(Ops& ops) {
    const OpId id = *lastOf(ops);
    const Op& terminator = kernel_[ops.back()];
    const bool skipsBarrier = kernel_[id].opcode == Opcode::If && terminator.opcode == Opcode::Exit &&
                              !isGuard(kernel_, id) && holdsBarrier({&id, 1});
    if (kernel_[id].opcode != Opcode::Block && !skipsBarrier) return;
    for (const OpId jump : passTerminatorOperands(ops)) {
      kernel_[jump].opcode = terminator.opcode;
      kernel_[jump].target = terminator.target;
    }
  }

  /// A guard parts its own ops from the rest of the region. If the two end in the same place they become the arms of
  /// an `if`, and otherwise the one that goes further is the guard.
  bool settleGuard(Ops& ops, size_t position) {
    const OpId id = ops[position];
    Op& guard = kernel_[id];
    Ops& guarded = guard.regions[0].ops;
    const Op& jump = kernel_[guarded.back()];
    const Op& terminator = kernel_[ops.back()];
    const std::span<const OpId> rest = std::span(ops).subspan(position + 1);
    if (jump.opcode == Opcode::Unreachable || rank(jump) < rank(terminator)) return false;
    const bool bothExit = jump.opcode == Opcode::Exit && terminator.opcode == Opcode::Exit;
    if (bothExit && holdsBarrier(rest)) return false;

    Ops moved(rest.begin(), rest.end());
    ops.resize(position);
    Builder out(kernel_, ops, guard.location);
    if (rank(jump) > rank(terminator) || (bothExit && holdsBarrier(guarded))) {
      appendGuard(out, negate(out, guard.operands[0]), std::move(moved));
      ops.insert(ops.end(), guarded.begin(), guarded.end());
      changed_ = true;
    } else {
      out.append(id);
      out.location = terminator.location;
      const OpId end = out.append({.opcode = terminator.opcode, .target = terminator.target}, {});
      leaveByEnd(id, {guarded.back(), moved.back()}, kernel_[end], typesOf(kernel_, terminator.operands));
      guard.regions[1].ops = std::move(moved);
    }
    return true;
  }

  /// Whether the guard at the end of an arm can follow the `if`, whose arm then gives its condition.
  /// `early` gets the ops that must then come before the `if`.
  bool canLift(OpId id, Ops& arm, Ops& early) {
    const auto last = lastOf(arm);
    if (kernel_[arm.back()].target != id || !isGuard(kernel_, *last)) return false;
    if (!findJumps(kernel_, kernel_[*last].regions, Opcode::Break, id).empty()) return false;
    const std::unordered_set<OpId> before(arm.begin(), last);
    const bool needsArm = anyOp(kernel_, kernel_[*last].regions[0], [&](const Op& op) {
      return std::ranges::any_of(op.operands, [&](Value value) { return before.contains(kernel_[value].owner); });
    });
    if (!needsArm) return true;
    early.assign(arm.begin(), last);
    return early.size() <= kMaxMovedOps &&
           std::ranges::all_of(early, [&](OpId inner) { return isCheap(kernel_, kernel_[inner]); });
  }

  /// `if (a) { if (b) { jump } }` becomes `c = a && b; if (c) { jump }`, which has no jump across two levels.
  void liftGuard(Ops& ops, size_t position) {
    const OpId id = ops[position];
    for (Region& region : kernel_[id].regions) {
      Ops& arm = region.ops;
      Ops early;
      if (!canLift(id, arm, early)) continue;
      const auto last = lastOf(arm);
      const OpId guard = *last;
      arm.erase(last);
      arm.erase(arm.begin(), arm.begin() + early.size());
      const Value no = Builder(kernel_, early).constant(Type::I1, 0);
      Value& condition = kernel_[guard].operands[0];
      for (const OpId jump : breaksOf(kernel_, id))
        kernel_[jump].operands.push_back(jump == arm.back() ? condition : no);
      condition = kernel_.addResult(id, Type::I1);
      ops.insert(ops.begin() + position + 1, guard);
      ops.insert(ops.begin() + position, early.begin(), early.end());
      changed_ = true;
      return;
    }
  }

  /// Whether `condition` holds once a thread has taken `jump` and run the pure ops in `path`.
  bool holdsAfter(const Op& jump, std::span<const OpId> path, Value condition) const {
    std::unordered_map<Value, std::optional<uint64_t>> known;
    const auto bits = [&](Value value) { return known.contains(value) ? known[value] : kernel_.constant(value); };
    for (size_t i = 0; i < jump.operands.size(); ++i) known[kernel_[jump.target].results[i]] = bits(jump.operands[i]);
    for (const OpId id : path) {
      const Op& op = kernel_[id];
      const std::vector<Value>& in = op.operands;
      if (in.empty() || in.size() > 2 || !bits(in.front()) || !bits(in.back())) continue;
      known[op.result()] =
          evaluate(op.opcode, kernel_.typeOf(in[0]), kernel_.typeOf(op.result()), *bits(in.front()), *bits(in.back()));
    }
    return known.contains(condition) && known[condition] == 1;
  }

  /// An arm of the `if` before a guard takes the guard's jump itself, when its results are bound to lead there.
  void threadThroughGuard(Ops& ops, size_t position) {
    const Op& guard = kernel_[ops[position]];
    const auto isPure = [&](OpId id) { return kernel_[id].has(Pure); };
    size_t first = position;
    while (first != 0 && position - first < kMaxMovedOps && isPure(ops[first - 1])) --first;
    const Ops& guarded = guard.regions[0].ops;
    if (first == 0 || kernel_[ops[first - 1]].opcode != Opcode::If || guarded.size() > kMaxMovedOps ||
        !std::all_of(guarded.begin(), guarded.end() - 1, isPure)) {
      return;
    }
    const OpId id = ops[first - 1];
    const std::span<const OpId> path = std::span(ops).subspan(first, position - first);
    for (Region& arm : kernel_[id].regions) {
      const Op& jump = kernel_[arm.ops.back()];
      if (jump.target != id || !holdsAfter(jump, path, guard.operands[0])) continue;
      Cloner cloner;
      for (size_t i = 0; i < jump.operands.size(); ++i) cloner.values[kernel_[id].results[i]] = jump.operands[i];
      arm.ops.pop_back();
      Builder out(kernel_, arm.ops);
      for (const OpId copied : path) cloner.clone(out, copied);
      for (const OpId copied : guarded) cloner.clone(out, copied);
      changed_ = true;
    }
  }

  Kernel& kernel_;
  std::unordered_map<OpId, int> depths_;
  bool changed_ = false;
};

}  // namespace

bool arrangeJumps(Kernel& kernel) { return Arranger(kernel).run(); }

}  // namespace rewarp::transform
