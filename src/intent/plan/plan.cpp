#include "intent/plan/plan.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "support/diagnostic.h"

namespace rewarp::intent {

using ir::Opcode;
using Kind = TilePlan::Node::Kind;

NodeId TilePlan::add(Node node) {
  const auto id = static_cast<NodeId>(std::ranges::find(nodes, node) - nodes.begin());
  if (id == nodes.size()) nodes.push_back(std::move(node));
  return id;
}

NodeId TilePlan::constant(ir::Type type, uint64_t bits) { return add({.type = type, .immediate = bits}); }

NodeId TilePlan::scalar(uint32_t parameter) {
  return add({.kind = Kind::Scalar, .type = parameters[parameter].type, .immediate = parameter});
}

NodeId TilePlan::load(Access access) {
  const ir::Type type = parameters[access.tensor].type;
  return add({.kind = Kind::Load, .type = type, .access = std::move(access)});
}

NodeId TilePlan::map(Opcode opcode, std::vector<NodeId> operands, std::optional<ir::Type> type) {
  const ir::Type result =
      ir::fixedType(infoOf(opcode).result.front()).value_or(type.value_or(nodes[operands.back()].type));
  return add({.kind = Kind::Map, .type = result, .opcode = opcode, .operands = std::move(operands)});
}

NodeId TilePlan::reduce(Opcode opcode, AxisId axis, NodeId operand, std::optional<AxisId> upTo) {
  const ir::Type type = nodes[operand].type;
  return add({.kind = Kind::Reduce, .type = type, .opcode = opcode, .operands = {operand}, .axis = axis, .upTo = upTo});
}

NodeId TilePlan::convert(NodeId operand, ir::Type type) {
  return nodes[operand].type == type ? operand : map(Opcode::FConvert, {operand}, type);
}

std::vector<uint64_t> freeAxes(const TilePlan& plan) {
  const auto bit = [](AxisId axis) { return uint64_t{1} << axis; };
  std::vector<uint64_t> free;
  for (const TilePlan::Node& node : plan.nodes) {
    uint64_t axes = axesOf(node.access);
    for (const NodeId operand : node.operands) axes |= free[operand];
    if (node.kind == Kind::Reduce) axes = (axes & ~bit(node.axis)) | (node.upTo ? bit(*node.upTo) : 0);
    free.push_back(axes);
  }
  return free;
}

std::vector<NodeId> nodesUnder(const TilePlan& plan, NodeId root) {
  std::set<NodeId> found{root};
  for (NodeId id = root + 1; id-- > 0;) {
    if (found.contains(id)) found.insert(plan[id].operands.begin(), plan[id].operands.end());
  }
  return {found.begin(), found.end()};
}

ir::Type operandType(const TilePlan& plan, const TilePlan::Node& node) { return plan[node.operands.back()].type; }

bool isFold(Opcode opcode) {
  using enum ir::Opcode;
  constexpr Opcode kFolds[] = {FAdd, FMin, FMax, Add, SMin, SMax, UMin, UMax};
  return std::ranges::count(kFolds, opcode) != 0;
}

uint64_t identityOf(Opcode opcode, ir::Type type) {
  switch (opcode) {
    case Opcode::FMax: return encodeFloat(-INFINITY, type);
    case Opcode::FMin: return encodeFloat(INFINITY, type);
    case Opcode::SMax: return allOnes(type) / 2 + 1;
    case Opcode::SMin: return allOnes(type) / 2;
    case Opcode::UMin: return allOnes(type);
    default: return 0;
  }
}

uint64_t axesOf(const TilePlan::Access& access) {
  uint64_t axes = 0;
  for (const auto& [axis, stride] : access.strides) axes |= uint64_t{1} << axis;
  return axes;
}

std::optional<std::vector<int64_t>> withQuotients(const TilePlan& plan, std::vector<int64_t> values) {
  for (const TilePlan::Quotient& quotient : plan.quotients) {
    const std::optional<int64_t> dividend = quotient.dividend.at(values);
    const std::optional<int64_t> divisor = quotient.divisor.at(values);
    if (!dividend || !divisor || *divisor <= 0) return std::nullopt;
    values.push_back(*dividend / *divisor - (*dividend % *divisor < 0 ? 1 : 0));
  }
  return values;
}

TilePlan specialize(TilePlan plan, std::span<const int64_t> values) {
  const std::optional<std::vector<int64_t>> all = withQuotients(plan, {values.begin(), values.end()});
  plan.quotients.clear();
  const auto fix = [&](Size& size) {
    const std::optional<int64_t> value = all ? size.at(*all) : std::nullopt;
    if (!value) throw Error(Failure::BadInput, Diagnostic{.code = "invalid_plan", .message = "a size overflows"});
    size = *value;
  };
  const auto fixAccess = [&](TilePlan::Access& access) {
    fix(access.offset);
    for (auto& [axis, stride] : access.strides) fix(stride);
  };
  for (TilePlan::Axis& axis : plan.axes) fix(axis.extent);
  for (TilePlan::Node& node : plan.nodes) fixAccess(node.access);
  for (TilePlan::Output& output : plan.outputs) fixAccess(output.access);
  return plan;
}

}  // namespace rewarp::intent
