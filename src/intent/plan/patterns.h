#pragma once

#include <vector>

#include "intent/plan/plan.h"

namespace rewarp::intent {

/// Whether rounding to one floating type loses some values of another.
inline bool isCoarser(ir::Type type, ir::Type other) { return type != other && bitWidth(type) <= bitWidth(other); }

/// Whether an output's value passes through a floating type that is coarser than that of each of its tensors.
bool quantizes(const TilePlan& plan, const TilePlan::Output& output);

/// Takes the nodes of a specialised plan apart. It looks through conversions between floating types, which are no part
/// of an operator over the reals.
class Patterns {
 public:
  using Access = TilePlan::Access;
  using Node = TilePlan::Node;
  using Kind = Node::Kind;
  using Nodes = std::vector<NodeId>;

  explicit Patterns(const TilePlan& plan) : plan_(plan), free_(freeAxes(plan)) {}

  int64_t extentOf(AxisId axis) const { return *plan_.axes[axis].extent.constant(); }
  bool dependsOn(NodeId id, AxisId axis) const { return (free_[id] >> axis & 1) != 0; }
  NodeId strip(NodeId id) const;

  /// These give null for a node of another sort.
  const Node* map(NodeId id, ir::Opcode opcode) const;
  const Node* sum(NodeId id) const;
  const Access* load(NodeId id) const;

  bool isConstant(NodeId id, double value) const;
  /// Whether it depends on no tensor.
  bool isUniform(NodeId id) const;

  Nodes factors(NodeId id) const { return factorsOf({id}); }
  Nodes withoutScales(Nodes nodes) const;
  /// The factors of each side of a sum of two, or else those of the node itself.
  std::vector<Nodes> addends(NodeId id) const;

 protected:
  const TilePlan& plan_;

 private:
  Nodes factorsOf(Nodes nodes) const;

  std::vector<uint64_t> free_;
};

}  // namespace rewarp::intent
