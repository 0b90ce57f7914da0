#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "intent/plan/plan.h"

namespace rewarp::intent {

/// A plan's access, where every Size is a constant.
struct FixedAccess {
  explicit FixedAccess(const TilePlan::Access& access) : tensor(access.tensor), offset(*access.offset.constant()) {
    for (const auto& [axis, stride] : access.strides) strides.emplace_back(axis, *stride.constant());
  }

  int64_t at(std::span<const int64_t> indices) const {
    int64_t element = offset;
    for (const auto& [axis, stride] : strides) element += indices[axis] * stride;
    return element;
  }

  uint32_t tensor;
  int64_t offset;
  std::vector<std::pair<AxisId, int64_t>> strides;
};

/// Defines what a specialised plan means, on the values of a domain: real bits, or the prover's terms. A domain has
/// `constant(type, bits)`, `scalar(parameter)`, `load(access, indices)` and `map(opcode, T, result, a, b, c)`.
template <typename Domain>
class Evaluator {
 public:
  using Value = typename Domain::Value;

  Evaluator(const TilePlan& plan, Domain& domain) : plan_(plan), domain_(domain), indices_(plan.axes.size()) {
    for (const TilePlan::Axis& axis : plan.axes) extents_.push_back(*axis.extent.constant());
    const std::vector<uint64_t> free = freeAxes(plan);
    for (NodeId id = 0; id < plan.nodes.size(); ++id) states_.push_back({FixedAccess(plan[id].access), free[id]});
  }

  /// The value of a node where each axis has this index.
  Value at(NodeId id, std::span<const int64_t> indices) {
    std::ranges::copy(indices, indices_.begin());
    return evaluate(id);
  }

  /// Drops the values that are kept between calls.
  void forget() {
    for (State& state : states_) state.kept.clear();
  }

 private:
  using Kind = TilePlan::Node::Kind;

  struct Kept {
    int64_t point = -1;
    Value value{};
  };

  struct State {
    FixedAccess access;
    uint64_t free;
    /// Recent values, by their point: a row's sum serves the whole row, and a score all of a head's columns.
    std::vector<Kept> kept;
  };

  Value evaluate(NodeId id) {
    const TilePlan::Node& node = plan_[id];
    if (node.kind == Kind::Constant) return domain_.constant(node.type, node.immediate);
    if (node.kind == Kind::Scalar) return domain_.scalar(node.immediate);
    if (node.kind == Kind::Load) return domain_.load(states_[id].access, indices_);

    int64_t point = 0;
    for (uint64_t rest = states_[id].free; rest != 0; rest &= rest - 1) {
      const int axis = std::countr_zero(rest);
      point = point * extents_[axis] + indices_[axis];
    }
    std::vector<Kept>& kept = states_[id].kept;
    if (kept.empty()) kept.resize(node.kind == Kind::Reduce || has(node.opcode, ir::Maths) ? kKept : 1);
    Kept& slot = kept[point & (kept.size() - 1)];
    if (slot.point != point) slot = {point, node.kind == Kind::Map ? map(node) : fold(node)};
    return slot.value;
  }

  Value map(const TilePlan::Node& node) {
    Value operands[3]{};
    for (size_t i = 0; i < node.operands.size(); ++i) operands[i] = evaluate(node.operands[i]);
    return domain_.map(node.opcode, operandType(plan_, node), node.type, operands[0], operands[1], operands[2]);
  }

  Value fold(const TilePlan::Node& node) {
    const int64_t outer = indices_[node.axis];
    const int64_t count = node.upTo ? std::min(extents_[node.axis], indices_[*node.upTo] + 1) : extents_[node.axis];
    Value total = domain_.constant(node.type, identityOf(node.opcode, node.type));
    for (int64_t index = 0; index < count; ++index) {
      indices_[node.axis] = index;
      const Value term = evaluate(node.operands.front());
      total = domain_.map(node.opcode, node.type, node.type, total, term, Value{});
    }
    indices_[node.axis] = outer;
    return total;
  }

  static constexpr size_t kKept = 4096;

  const TilePlan& plan_;
  Domain& domain_;
  std::vector<int64_t> extents_;
  std::vector<int64_t> indices_;
  std::vector<State> states_;
};

}  // namespace rewarp::intent
