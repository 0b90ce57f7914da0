#include "transform/flatten_constructs.h"

#include <algorithm>
#include <utility>

#include "transform/queries.h"

namespace rewarp::transform {
namespace {

using namespace ir;

/// Each `place` function appends what is left of a construct whose regions are done, and returns whether a thread can
/// go on after it.
class Flattener {
 public:
  explicit Flattener(Kernel& kernel) : kernel_(kernel), order_(kernel.valueCount()) {}

  bool run() {
    visit(kernel_.body);
    return changed_;
  }

 private:
  void visit(Region& region) {
    const std::vector<OpId> ops = std::exchange(region.ops, {});
    Builder out(kernel_, region.ops);
    for (const OpId id : ops) {
      Op& op = kernel_[id];
      replaceOperands(op, replacements_);
      out.location = op.location;
      if (!op.has(Construct)) {
        out.append(id);
      } else if (!visitConstruct(out, id)) {
        const bool marked = kernel_[ops.back()].opcode == Opcode::Unreachable && ops[ops.size() - 2] == id;
        changed_ |= !marked;
        if (kernel_[region.ops.back()].has(Terminator)) return;
        return marked ? out.append(ops.back()) : void(out.emit(Opcode::Unreachable));
      }
      for (const Value result : op.results) number(result);
    }
  }

  void number(Value value) { order_[value.index] = ++clock_; }

  bool visitConstruct(Builder& out, OpId id) {
    Op& op = kernel_[id];
    if (op.opcode == Opcode::If) foldCondition(op);
    if (op.opcode == Opcode::Loop) forwardParameters(id);
    const uint32_t start = clock_;
    for (Region& region : op.regions) {
      for (const Value parameter : region.parameters) number(parameter);
      visit(region);
    }
    if (op.opcode == Opcode::Threads) {
      out.append(id);
      return true;
    }
    if (!op.results.empty()) forwardResults(out, id, start);
    if (op.opcode == Opcode::If) return placeIf(out, id);
    if (op.opcode == Opcode::Block) return placeBlock(out, id);
    out.append(id);
    return !breaksOf(kernel_, id).empty();
  }

  void becomeBlock(Op& op, size_t region) {
    op.opcode = Opcode::Block;
    op.operands.clear();
    if (op.regions.size() == 2) op.regions.erase(op.regions.begin() + (region == 0 ? 1 : 0));
    changed_ = true;
  }

  void foldCondition(Op& op) {
    if (const std::optional<uint64_t> bits = kernel_.constant(op.operands[0])) becomeBlock(op, *bits != 0 ? 0 : 1);
  }

  void dropOperand(const std::vector<OpId>& ops, size_t position) {
    for (const OpId id : ops) kernel_[id].operands.erase(kernel_[id].operands.begin() + position);
    changed_ = true;
  }

  void forwardParameters(OpId id) {
    Op& loop = kernel_[id];
    const std::vector<OpId> continues = continuesOf(kernel_, id);
    for (size_t i = loop.operands.size(); i-- > 0;) {
      const Value parameter = loop.regions[0].parameters[i];
      const auto keeps = [&](OpId jump) {
        const Value next = kernel_[jump].operands[i];
        return next == parameter || same(kernel_, next, loop.operands[i]);
      };
      if (!std::ranges::all_of(continues, keeps)) continue;
      replacements_[parameter] = loop.operands[i];
      kernel_.removeLoopParameter(id, i);
      dropOperand({id}, i);
      dropOperand(continues, i);
    }
    if (continues.empty()) becomeBlock(loop, 0);
  }

  /// `start` is the clock where the construct begins.
  void forwardResults(Builder& out, OpId id, uint32_t start) {
    const Op& op = kernel_[id];
    const std::vector<OpId> breaks = breaksOf(kernel_, id);
    for (size_t i = breaks.empty() ? 0 : op.results.size(); i-- > 0;) {
      const Value value = knownResult(out, op, breaks, i, start);
      if (!value) continue;
      replacements_[op.results[i]] = value;
      kernel_.removeResult(id, i);
      dropOperand(breaks, i);
    }
  }

  Value knownResult(Builder& out, const Op& op, const std::vector<OpId>& breaks, size_t position, uint32_t start) {
    const auto given = [&](OpId jump) { return kernel_[jump].operands[position]; };
    const Value first = given(breaks[0]);
    const std::optional<uint64_t> bits = kernel_.constant(first);
    if (std::ranges::all_of(breaks, [&](OpId jump) { return same(kernel_, given(jump), first); })) {
      if (bits) return out.constant(kernel_.typeOf(first), *bits);
      return first.index < order_.size() && order_[first.index] <= start ? first : Value{};
    }
    const bool repeatsCondition = op.opcode == Opcode::If && kernel_.typeOf(first) == Type::I1 && bits &&
                                  breaks == std::vector{op.regions[0].ops.back(), op.regions[1].ops.back()} &&
                                  kernel_.constant(given(breaks[1]));
    if (!repeatsCondition) return {};
    return *bits != 0 ? op.operands[0] : negate(out, op.operands[0]);
  }

  /// An arm that never ends becomes a guard, and the other arm follows it.
  bool placeIf(Builder& out, OpId id) {
    Op& op = kernel_[id];
    if (!isEmptyArm(kernel_, id, 1)) {
      const auto swapArms = [&] {
        op.operands[0] = negate(out, op.operands[0]);
        std::swap(op.regions[0], op.regions[1]);
        changed_ = true;
      };
      const bool thenEnds = armEnds(kernel_, id, 0);
      if (thenEnds && armEnds(kernel_, id, 1)) {
        if (isEmptyArm(kernel_, id, 0)) swapArms();
      } else {
        if (thenEnds) swapArms();
        appendGuard(out, op.operands[0], std::move(op.regions[0].ops));
        becomeBlock(op, 1);
        return placeBlock(out, id);
      }
    }
    out.append(id);
    return true;
  }

  /// A block starts at the first op that may leave it early, and is not needed without one.
  bool placeBlock(Builder& out, OpId id) {
    Op& op = kernel_[id];
    std::vector<OpId>& ops = op.regions[0].ops;
    const auto early = std::ranges::find_if(
        ops, [&](OpId inner) { return !findJumps(kernel_, kernel_[inner].regions, Opcode::Break, id).empty(); });
    if (early != ops.end()) {
      changed_ |= early != ops.begin();
      std::for_each(ops.begin(), early, [&](OpId inner) { out.append(inner); });
      ops.erase(ops.begin(), early);
      out.append(id);
      return true;
    }
    changed_ = true;
    const Op& last = kernel_[ops.back()];
    const bool ends = last.target == id;
    if (ends) {
      for (size_t i = 0; i < op.results.size(); ++i) replacements_[op.results[i]] = last.operands[i];
      ops.pop_back();
    }
    for (const OpId inner : ops) out.append(inner);
    return ends;
  }

  Kernel& kernel_;
  ValueMap replacements_;
  /// When each value was defined, in program order; 0 for the kernel's parameters.
  std::vector<uint32_t> order_;
  uint32_t clock_ = 0;
  bool changed_ = false;
};

}  // namespace

bool flattenConstructs(Kernel& kernel) { return Flattener(kernel).run(); }

}  // namespace rewarp::transform
