#include "intent/plan/notation.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "intent/plan/syntax.h"

namespace rewarp::intent {
namespace {

using ir::Opcode;
using Kind = TilePlan::Node::Kind;

/// Shared nodes can make an expression's text exponentially long.
constexpr int kMaxNodes = 200;

std::string_view functionName(Opcode opcode) {
  using enum Opcode;
  if (opcode == FAdd || opcode == Add) return "sum";
  const bool hasPrefix = std::ranges::count(std::array{FMin, FMax, SMin, SMax, FAbs, FTrunc}, opcode) != 0;
  return nameOf(opcode).substr(hasPrefix ? 1 : 0);
}

std::string_view comparisonSign(Opcode opcode) {
  using enum Opcode;
  if (opcode == FLt || opcode == SLt) return "<";
  if (opcode == FLe || opcode == SLe) return "<=";
  if (opcode == FEq || opcode == Eq) return "==";
  return opcode == FNe || opcode == Ne ? "!=" : "";
}

std::string write(const TilePlan& plan, NodeId id, int context, int& budget) {
  const TilePlan::Node& node = plan[id];
  if (node.kind == Kind::Constant) return syntax::literal(node.type, node.immediate);
  if (node.kind == Kind::Scalar) return plan.parameters[node.immediate].name;
  if (node.kind == Kind::Load) return notate(plan, node.access);
  if (--budget < 0) return "...";

  const auto operand = [&](size_t i, int precedence) { return write(plan, node.operands[i], precedence, budget); };
  const auto bound = [&](int precedence, const std::string& text) {
    return precedence < context ? '(' + text + ')' : text;
  };
  if (node.kind == Kind::Reduce) {
    const std::string limit = node.upTo ? " <= " + plan.axes[*node.upTo].name : "";
    return fmt::format("{}({}{}, {})", functionName(node.opcode), plan.axes[node.axis].name, limit, operand(0, 0));
  }
  if (node.opcode == Opcode::FConvert) {
    const TilePlan::Node& inner = plan[node.operands[0]];
    const bool roundsBetween = inner.opcode == Opcode::FConvert && bitWidth(inner.type) < bitWidth(node.type) &&
                               bitWidth(inner.type) < bitWidth(plan[inner.operands[0]].type);
    return roundsBetween ? fmt::format("{}({})", nameOf(inner.type), operand(0, 0)) : operand(0, context);
  }
  if (node.opcode == Opcode::FNeg) return bound(2, '-' + operand(0, syntax::kTightest));
  if (node.opcode == Opcode::Fma)
    return bound(1, fmt::format("{} * {} + {}", operand(0, 2), operand(1, 2), operand(2, 1)));
  if (node.opcode == Opcode::Select)
    return bound(0, fmt::format("{} ? {} : {}", operand(0, 0), operand(1, 1), operand(2, 0)));
  if (const std::string_view sign = comparisonSign(node.opcode); !sign.empty()) {
    return bound(0, fmt::format("{} {} {}", operand(0, 1), sign, operand(1, 1)));
  }
  for (const auto& [sign, precedence, real, integer] : syntax::kInfixes) {
    if (node.opcode != real && node.opcode != integer) continue;
    const int right = precedence + (has(node.opcode, ir::Commutative) ? 0 : 1);
    return bound(precedence, fmt::format("{} {} {}", operand(0, precedence), sign, operand(1, right)));
  }
  std::vector<std::string> arguments(node.operands.size());
  for (size_t i = 0; i < arguments.size(); ++i) arguments[i] = operand(i, 0);
  const bool isConversion = infoOf(node.opcode).result == "U" && node.opcode != Opcode::Bitcast;
  return fmt::format("{}({})", isConversion ? nameOf(node.type) : functionName(node.opcode),
                     fmt::join(arguments, ", "));
}

}  // namespace

std::vector<AxisId> axesByStride(const TilePlan& plan, const TilePlan::Access& access) {
  std::vector<AxisId> axes;
  for (const auto& [axis, stride] : access.strides) {
    if (plan.axes[axis].extent != 1 && stride != 0) axes.push_back(axis);
  }
  std::ranges::sort(axes, {},
                    [&](AxisId axis) { return std::pair(-std::abs(*access.strides.at(axis).constant()), axis); });
  return axes;
}

bool isArray(const TilePlan& plan, const TilePlan::Access& access) {
  const std::vector<AxisId> axes = axesByStride(plan, access);
  int64_t span = 1;
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
    const int64_t stride = *access.strides.at(*axis).constant();
    if (stride < span) return false;
    span += stride * (*plan.axes[*axis].extent.constant() - 1);
  }
  return access.offset == 0;
}

std::string notate(const TilePlan& plan, const TilePlan::Access& access, std::optional<AxisId> whole) {
  const std::vector<AxisId> axes = axesByStride(plan, access);
  const bool asArray = isArray(plan, access) && !axes.empty() && access.strides.at(axes.back()) == 1;
  std::vector<std::string> parts;
  for (const AxisId axis : axes) {
    const std::string name = axis == whole ? ":" : plan.axes[axis].name;
    const int64_t stride = *access.strides.at(axis).constant();
    parts.push_back(asArray || stride == 1 ? name : fmt::format("{} * {}", stride, name));
  }
  if (access.offset != 0 || parts.empty()) parts.push_back(std::to_string(*access.offset.constant()));
  return fmt::format("{}[{}]", plan.parameters[access.tensor].name, fmt::join(parts, asArray ? ", " : " + "));
}

std::string notate(const TilePlan& plan, NodeId id, int precedence) {
  int budget = kMaxNodes;
  return write(plan, id, precedence, budget);
}

}  // namespace rewarp::intent
