#include "port/contract/intents.h"

#include <fmt/core.h>

#include <algorithm>

#include "intent/plan/guard.h"
#include "intent/plan/naming.h"
#include "intent/plan/text.h"
#include "port/contract/recognize.h"

namespace rewarp::port {
namespace {

using intent::AxisId;
using intent::TilePlan;

std::vector<std::string> namesOf(const TilePlan& plan, const std::vector<AxisId>& axes) {
  std::vector<std::string> names(axes.size());
  std::ranges::transform(axes, names.begin(), [&](AxisId axis) { return plan.axes[axis].name; });
  return names;
}

std::string indexOf(const TilePlan& plan, const TilePlan::Access& access) {
  std::vector<std::string> names = intent::variableNames(plan);
  const size_t firstAxis = names.size();
  for (const TilePlan::Axis& axis : plan.axes) names.push_back(axis.name);
  intent::Size index = access.offset;
  for (const auto& [axis, stride] : access.strides) index = index + stride * intent::Size::variable(firstAxis + axis);
  return print(index, names);
}

/// How an access moves along the last of the output's axes, or along the fold where it is only read there.
std::string patternOf(const intent::Operator& named, const TilePlan::Access& access) {
  const auto strideIs = [&](const std::vector<AxisId>& axes, auto test) {
    return !axes.empty() && access.strides.contains(axes.back()) && test(access.strides.at(axes.back()));
  };
  const auto one = [](const intent::Size& stride) { return stride == 1; };
  const auto any = [](const intent::Size&) { return true; };
  if (strideIs(named.axes, one)) return "contiguous";
  if (strideIs(named.axes, any) && named.reductionAxes.empty()) return "strided";
  if (strideIs(named.reductionAxes, one)) return "contiguous";
  return strideIs(named.axes, any) || strideIs(named.reductionAxes, any) ? "strided" : "broadcast";
}

Intent describeOutput(const Binding& binding, const intent::Shape& shape, const TilePlan& plan,
                      const TilePlan::Output& output) {
  const intent::Operator named = nameOf(plan, output, binding.kernel(), shape);
  Intent described{named.kind, named.subkind, named.expression, namesOf(plan, named.axes),
                   namesOf(plan, named.reductionAxes)};
  const auto add = [&](const TilePlan::Access& access, Access direction, std::vector<std::string>& tensors) {
    const std::optional<size_t> tensor = binding.tensorAt(access.tensor);
    const std::string& name = tensor ? binding.spec().tensors[*tensor].name : plan.parameters[access.tensor].name;
    if (std::ranges::count(tensors, name) == 0) tensors.push_back(name);
    described.accessPatterns.push_back({name, direction, indexOf(plan, access), patternOf(named, access)});
  };
  for (const TilePlan::Access& input : named.inputs) add(input, Access::Read, described.inputs);
  add(output.access, Access::Write, described.outputs);
  return described;
}

/// A plan for all shapes may leave out a tensor's tail at other sizes, where its outputs would lose their names.
void addSizes(std::vector<std::string>& conditions, const Binding& binding, const TilePlan& plan) {
  const auto shape = std::get<intent::Shape>(shapeOf(binding, binding.spec().values()));
  const std::vector<std::string> names = intent::variableNames(plan);
  for (const TilePlan::Output& output : plan.outputs) {
    intent::Operator named = nameOf(plan, output, binding.kernel(), shape);
    if (named.subkind == "fused") continue;
    named.inputs.push_back(output.access);
    for (const TilePlan::Access& access : named.inputs) {
      intent::Size count = 1;
      for (const auto& [axis, stride] : access.strides) count = count * plan.axes[axis].extent;
      std::string text =
          fmt::format("{} has {} element{}", names[access.tensor], print(count, names), count == 1 ? "" : "s");
      if (std::ranges::count(conditions, text) == 0) conditions.push_back(std::move(text));
    }
  }
}

}  // namespace

std::vector<Intent> describeIntents(const Binding& binding, const TilePlan& plan) {
  const auto shape = std::get<intent::Shape>(shapeOf(binding, binding.spec().values()));
  std::vector<Intent> intents;
  intents.reserve(plan.outputs.size());
  for (const TilePlan::Output& output : plan.outputs) intents.push_back(describeOutput(binding, shape, plan, output));
  return intents;
}

Proof describeProof(const Binding& binding, const intent::Theorem& theorem) {
  Proof proof{.level = theorem.level,
              .isExact = theorem.isExact,
              .errorProbability = theorem.errorProbability,
              .differences = locate(binding.program(), theorem.differences),
              .plan = print(theorem.plan)};
  const std::vector<std::string> names = intent::variableNames(theorem.plan);
  for (const intent::Guard::Condition& condition : theorem.guard.conditions) {
    proof.conditions.push_back(print(condition, names));
  }
  if (theorem.level == intent::Level::AllShapes) addSizes(proof.conditions, binding, theorem.plan);
  for (const auto& [tensor, begin, end, alignment, isWritten] : theorem.guard.reaches) {
    proof.reaches.push_back(fmt::format("{} is aligned to {} and has the bytes from {} to {}{}", names[tensor],
                                        alignment, print(begin, names), print(end, names),
                                        isWritten ? ", which no other tensor overlaps" : ""));
  }
  return proof;
}

std::vector<FloatDifference> locate(const ir::Program& program, const std::vector<intent::Difference>& differences) {
  std::vector<FloatDifference> located;
  located.reserve(differences.size());
  for (const intent::Difference& difference : differences) {
    located.push_back({difference.id, difference.text, program.resolve(difference.location), difference.changesRange});
  }
  return located;
}

NoProof locate(const ir::Program& program, const intent::Obstacle& obstacle) {
  return {obstacle.reason, program.resolve(obstacle.location), obstacle.isBudget};
}

}  // namespace rewarp::port
