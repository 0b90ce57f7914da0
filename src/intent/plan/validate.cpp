#include "intent/plan/validate.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "intent/plan/shape.h"
#include "ir/builder.h"
#include "ir/verify.h"

namespace rewarp::intent {
namespace {

using ir::Opcode;
using Kind = TilePlan::Node::Kind;
using Problem = std::optional<std::string>;

Problem unless(bool isFine, std::string_view message) { return isFine ? Problem() : Problem(message); }

Problem checkSize(const TilePlan& plan, const Size& size, size_t quotients) {
  for (const auto& [monomial, coefficient] : size.terms()) {
    for (const uint32_t variable : monomial) {
      if (variable >= plan.parameters.size() + kQuotientVariable + quotients) return "a size has an unknown variable";
      if (variable >= plan.parameters.size()) continue;
      const TilePlan::Parameter& parameter = plan.parameters[variable];
      if (parameter.isTensor || !isInteger(parameter.type)) {
        return fmt::format("`{}` is not an integer, so a size cannot use it", parameter.name);
      }
    }
  }
  return std::nullopt;
}

Problem checkAccess(const TilePlan& plan, const TilePlan::Access& access, ir::Type type) {
  if (access.tensor >= plan.parameters.size()) return "an access names no parameter";
  const TilePlan::Parameter& tensor = plan.parameters[access.tensor];
  if (!tensor.isTensor) return fmt::format("`{}` is not a tensor", tensor.name);
  if (tensor.type != type) return fmt::format("`{}` holds {}, not {}", tensor.name, nameOf(tensor.type), nameOf(type));
  for (const auto& [axis, stride] : access.strides) {
    if (axis >= plan.axes.size()) return "a stride names no axis";
    if (Problem problem = checkSize(plan, stride, plan.quotients.size())) return problem;
  }
  return checkSize(plan, access.offset, plan.quotients.size());
}

/// Asks the IR's verifier, of a kernel that has this one op.
Problem checkOp(Opcode opcode, const std::vector<ir::Type>& operands, ir::Type result) {
  if (!has(opcode, ir::Pure) || operands.empty()) return fmt::format("`{}` is not arithmetic", nameOf(opcode));
  ir::Kernel kernel;
  std::vector<ir::Value> values;
  values.reserve(operands.size());
  for (const ir::Type type : operands) values.push_back(kernel.addParameter({}, type));
  ir::Builder out(kernel, kernel.body.ops);
  out.emit(opcode, result, values);
  out.append({.opcode = Opcode::Exit}, {});
  const std::optional<ir::Flaw> flaw = ir::findFlaw({}, kernel);
  return flaw ? Problem(flaw->message) : std::nullopt;
}

Problem checkFold(const TilePlan& plan, const TilePlan::Node& node) {
  if (!isFold(node.opcode)) return "a fold must be a sum, a minimum or a maximum";
  if (node.operands.size() != 1) return "a fold has one operand";
  if (std::max(node.axis, node.upTo.value_or(0)) >= plan.axes.size()) return "a fold names no axis";
  if (node.upTo == node.axis) return "a fold cannot end at its own axis";
  return checkOp(node.opcode, std::vector(2, plan[node.operands.front()].type), node.type);
}

Problem checkNode(const TilePlan& plan, NodeId id) {
  const TilePlan::Node& node = plan[id];
  if (id >= kMaxNodes) return fmt::format("a plan has at most {} nodes", kMaxNodes);
  if (node.type == ir::Type::Ptr) return "a plan does not compute with pointers";
  if (node.kind != Kind::Load && node.access != TilePlan::Access{}) return "only a load has an access";
  if (node.kind < Kind::Map && !node.operands.empty()) return "only a map or a fold has operands";
  std::vector<ir::Type> operands;
  for (const NodeId operand : node.operands) {
    if (operand >= id) return "an operand must come before its use";
    operands.push_back(plan[operand].type);
  }
  switch (node.kind) {
    case Kind::Constant: return unless(node.immediate <= allOnes(node.type), "a constant has stray bits");
    case Kind::Scalar:
      return unless(node.immediate < plan.parameters.size() && !plan.parameters[node.immediate].isTensor &&
                        plan.parameters[node.immediate].type == node.type,
                    "a value must be a scalar parameter, or a tensor with an index");
    case Kind::Load: return checkAccess(plan, node.access, node.type);
    case Kind::Map: return checkOp(node.opcode, operands, node.type);
    default: return checkFold(plan, node);
  }
}

Problem checkOutput(const TilePlan& plan, const TilePlan::Output& output, const std::vector<uint64_t>& free) {
  if (output.value >= plan.nodes.size()) return "an output names no node";
  if (Problem problem = checkAccess(plan, output.access, plan[output.value].type)) return problem;
  const uint64_t unbound = free[output.value] & ~axesOf(output.access);
  if (unbound == 0) return std::nullopt;
  return fmt::format("the value depends on `{}`, which is neither folded nor an index of the output",
                     plan.axes[std::countr_zero(unbound)].name);
}

}  // namespace

std::optional<Flaw> findFlaw(const TilePlan& plan) {
  using Part = Flaw::Part;
  for (size_t i = 0; i < plan.parameters.size(); ++i) {
    const auto& [name, type, isTensor] = plan.parameters[i];
    if (type == ir::Type::Ptr || (isTensor && type == ir::Type::I1)) {
      return Flaw{fmt::format("`{}` cannot hold {}", name, nameOf(type)), Part::Parameter, i};
    }
  }
  for (size_t i = 0; i < plan.quotients.size(); ++i) {
    for (const Size& size : {plan.quotients[i].dividend, plan.quotients[i].divisor}) {
      if (const Problem problem = checkSize(plan, size, i)) return Flaw{*problem, Part::Quotient, i};
    }
  }
  if (plan.axes.size() > kMaxAxes)
    return Flaw{fmt::format("a plan has at most {} axes", kMaxAxes), Part::Axis, kMaxAxes};
  for (size_t i = 0; i < plan.axes.size(); ++i) {
    const Problem problem = checkSize(plan, plan.axes[i].extent, plan.quotients.size());
    if (problem) return Flaw{*problem, Part::Axis, i};
  }
  for (NodeId id = 0; id < plan.nodes.size(); ++id) {
    if (const Problem problem = checkNode(plan, id)) return Flaw{*problem, Part::Node, id};
  }
  const std::vector<uint64_t> free = freeAxes(plan);
  for (size_t i = 0; i < plan.outputs.size(); ++i) {
    if (const Problem problem = checkOutput(plan, plan.outputs[i], free)) return Flaw{*problem, Part::Output, i};
  }
  return std::nullopt;
}

void validate(const TilePlan& plan) {
  constexpr std::string_view kParts[] = {"parameter", "quotient", "axis", "node", "output"};
  const std::optional<Flaw> flaw = findFlaw(plan);
  if (!flaw) return;
  const std::string_view part = kParts[static_cast<size_t>(flaw->part)];
  throw Error(Failure::BadInput, Diagnostic{.code = "invalid_plan",
                                            .message = fmt::format("{} {}: {}", part, flaw->index, flaw->message)});
}

}  // namespace rewarp::intent
