#include "intent/plan/given.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "support/diagnostic.h"

namespace rewarp::intent {
namespace {

/// A proof holds all the terms of one element at once.
constexpr double kMaxTermsOfElement = 1 << 25;
/// Doubles are exact up to here, and no tensor is as large.
constexpr double kMaxIndex = 0x1p50;

double extentOf(const TilePlan& fixed, AxisId axis) { return static_cast<double>(*fixed.axes[axis].extent.constant()); }

double pointsOf(const TilePlan& fixed, uint64_t axes) {
  double points = 1;
  for (AxisId axis = 0; axis < fixed.axes.size(); ++axis) points *= (axes >> axis & 1) != 0 ? extentOf(fixed, axis) : 1;
  return points;
}

/// Without the points of the axes in `ignored`, unless a fold runs along them.
double operationsOf(const TilePlan& fixed, uint64_t ignored) {
  for (const TilePlan::Node& node : fixed.nodes) {
    if (node.kind == TilePlan::Node::Kind::Reduce) ignored &= ~(uint64_t{1} << node.axis);
  }
  const std::vector<uint64_t> free = freeAxes(fixed);
  double total = 0;
  for (NodeId id = 0; id < fixed.nodes.size(); ++id) {
    const bool folds = fixed[id].kind == TilePlan::Node::Kind::Reduce;
    total += pointsOf(fixed, free[id] & ~ignored) * (folds ? extentOf(fixed, fixed[id].axis) : 1);
  }
  return total;
}

/// The least and the greatest index of an access.
struct Range {
  uint32_t tensor;
  bool isWritten;
  double first;
  double last;
};

std::vector<Range> rangesOf(const TilePlan& fixed) {
  std::vector<Range> ranges;
  const auto add = [&](const TilePlan::Access& access, bool isWritten) {
    if (pointsOf(fixed, axesOf(access)) == 0) return;
    const auto offset = static_cast<double>(*access.offset.constant());
    Range& range = ranges.emplace_back(Range{access.tensor, isWritten, offset, offset});
    for (const auto& [axis, stride] : access.strides) {
      const double span = static_cast<double>(*stride.constant()) * (extentOf(fixed, axis) - 1);
      (span < 0 ? range.first : range.last) += span;
    }
  };
  for (const TilePlan::Output& output : fixed.outputs) add(output.access, true);
  for (const TilePlan::Node& node : fixed.nodes) {
    if (node.kind == TilePlan::Node::Kind::Load) add(node.access, false);
  }
  return ranges;
}

std::optional<std::string> findExcessOfFixed(const TilePlan& fixed, const Shape& shape) {
  for (AxisId axis = 0; axis < fixed.axes.size(); ++axis) {
    if (const double extent = extentOf(fixed, axis); extent < 0 || extent > kMaxIndex)
      return fmt::format("an axis has the extent {:.0f}", extent);
  }
  for (const Range& range : rangesOf(fixed)) {
    const TilePlan::Parameter& tensor = fixed.parameters[range.tensor];
    const uint64_t elements = shape.arguments[range.tensor].bytes.value_or(0) / sizeOf(tensor.type);
    if (range.first >= 0 && range.last < std::min(static_cast<double>(elements), kMaxIndex)) continue;
    return fmt::format("the plan reaches {}[{:.0f}], but there are {} elements", tensor.name,
                       range.first < 0 ? range.first : range.last, elements);
  }
  uint64_t outputAxes = 0;
  for (const TilePlan::Output& output : fixed.outputs) {
    const uint64_t bytes = shape.arguments[output.access.tensor].bytes.value_or(0);
    if (pointsOf(fixed, axesOf(output.access)) > static_cast<double>(bytes)) return "the plan stores an element twice";
    outputAxes |= axesOf(output.access);
  }
  if (operationsOf(fixed, outputAxes) > kMaxTermsOfElement)
    return "one element of the plan has too many terms to check";
  return std::nullopt;
}

}  // namespace

std::optional<std::string> findExcess(const TilePlan& plan, const Shape& shape) {
  try {
    return findExcessOfFixed(specialize(plan, shape.values(plan)), shape);
  } catch (const Error& error) {
    if (error.failure() != Failure::BadInput) throw;
    return error.what();
  }
}

double countOperations(const TilePlan& plan, const Shape& shape) {
  return operationsOf(specialize(plan, shape.values(plan)), 0);
}

Theorem withOwnReaches(Theorem theorem, const Shape& shape) {
  std::vector<Guard::Reach>& reaches = theorem.guard.reaches;
  for (const Range& range : rangesOf(specialize(theorem.plan, shape.values(theorem.plan)))) {
    const uint32_t size = sizeOf(theorem.plan.parameters[range.tensor].type);
    const int64_t begin = static_cast<int64_t>(range.first) * size;
    const int64_t end = (static_cast<int64_t>(range.last) + 1) * size;
    const auto covers = [&](const Guard::Reach& reach) {
      return reach.tensor == range.tensor && (reach.isWritten || !range.isWritten) &&
             reach.begin.constant().value_or(end) <= begin && reach.end.constant().value_or(begin) >= end;
    };
    if (std::ranges::none_of(reaches, covers)) reaches.push_back({range.tensor, begin, end, size, range.isWritten});
  }
  return theorem;
}

TilePlan withPlainAxes(TilePlan plan) {
  std::set<std::string> taken;
  for (const TilePlan::Parameter& parameter : plan.parameters) taken.insert(parameter.name);
  uint64_t outputAxes = 0;
  for (const TilePlan::Output& output : plan.outputs) outputAxes |= axesOf(output.access);
  for (AxisId axis = 0; axis < plan.axes.size(); ++axis) {
    const std::string stem = (outputAxes >> axis & 1) != 0 ? "i" : "k";
    std::string name = stem;
    for (int suffix = 2; !taken.insert(name).second; ++suffix) name = stem + std::to_string(suffix);
    plan.axes[axis].name = name;
  }
  return plan;
}

Theorem assumeTested(TilePlan plan, const Shape& shape) {
  Theorem theorem{.plan = std::move(plan), .errorProbability = 1};
  const std::vector<int64_t> values = shape.values(theorem.plan);
  for (uint32_t i = 0; i < values.size(); ++i) {
    if (i < shape.arguments.size() && theorem.plan.parameters[i].isTensor) continue;
    theorem.guard.conditions.push_back({Size::variable(i) - values[i], Guard::Condition::Kind::Zero});
  }
  return withOwnReaches(std::move(theorem), shape);
}

}  // namespace rewarp::intent
