#include "intent/plan/patterns.h"

#include <algorithm>

namespace rewarp::intent {

using enum ir::Opcode;

bool quantizes(const TilePlan& plan, const TilePlan::Output& output) {
  std::vector<ir::Type> tensors{plan[output.value].type};
  std::vector<ir::Type> roundings;
  std::vector<bool> varies(plan.nodes.size());
  for (const NodeId id : nodesUnder(plan, output.value)) {
    const TilePlan::Node& node = plan[id];
    const bool isLoad = node.kind == TilePlan::Node::Kind::Load;
    varies[id] = isLoad || std::ranges::any_of(node.operands, [&](NodeId operand) { return varies[operand]; });
    if (isLoad) tensors.push_back(node.type);
    if (varies[id] && node.opcode == FConvert && isCoarser(node.type, plan[node.operands[0]].type)) {
      roundings.push_back(node.type);
    }
  }
  return std::ranges::any_of(roundings, [&](ir::Type type) {
    return std::ranges::all_of(tensors, [&](ir::Type tensor) { return !isFloat(tensor) || isCoarser(type, tensor); });
  });
}

NodeId Patterns::strip(NodeId id) const {
  while (plan_[id].kind == Kind::Map && plan_[id].opcode == FConvert) id = plan_[id].operands[0];
  return id;
}

const Patterns::Node* Patterns::map(NodeId id, ir::Opcode opcode) const {
  const Node& node = plan_[strip(id)];
  return node.kind == Kind::Map && node.opcode == opcode ? &node : nullptr;
}

const Patterns::Node* Patterns::sum(NodeId id) const {
  const Node& node = plan_[strip(id)];
  return node.kind == Kind::Reduce && (node.opcode == FAdd || node.opcode == Add) ? &node : nullptr;
}

const Patterns::Access* Patterns::load(NodeId id) const {
  const Node& node = plan_[strip(id)];
  return node.kind == Kind::Load ? &node.access : nullptr;
}

bool Patterns::isConstant(NodeId id, double value) const {
  const Node& node = plan_[strip(id)];
  const uint64_t bits = isFloat(node.type) ? encodeFloat(value, node.type) : static_cast<uint64_t>(value);
  return node.kind == Kind::Constant && node.immediate == bits;
}

bool Patterns::isUniform(NodeId id) const {
  return std::ranges::none_of(nodesUnder(plan_, id), [&](NodeId under) { return plan_[under].kind == Kind::Load; });
}

Patterns::Nodes Patterns::factorsOf(Nodes nodes) const {
  // Repeated squaring has exponentially many.
  constexpr size_t kMaxFactors = 16;
  for (size_t i = 0; i < nodes.size();) {
    nodes[i] = strip(nodes[i]);
    const Node* product = map(nodes[i], isFloat(plan_[nodes[i]].type) ? FMul : Mul);
    if (product == nullptr || nodes.size() == kMaxFactors) {
      ++i;
    } else {
      nodes[i] = product->operands[1];
      nodes.insert(nodes.begin() + i, product->operands[0]);
    }
  }
  return nodes;
}

Patterns::Nodes Patterns::withoutScales(Nodes nodes) const {
  std::erase_if(nodes, [&](NodeId id) { return isUniform(id); });
  return nodes;
}

std::vector<Patterns::Nodes> Patterns::addends(NodeId id) const {
  if (const Node* fused = map(id, Fma)) {
    return {factorsOf({fused->operands[0], fused->operands[1]}), factors(fused->operands[2])};
  }
  const Node* plain = map(id, isFloat(plan_[id].type) ? FAdd : Add);
  if (plain == nullptr) return {factors(id)};
  return {factors(plain->operands[0]), factors(plain->operands[1])};
}

}  // namespace rewarp::intent
