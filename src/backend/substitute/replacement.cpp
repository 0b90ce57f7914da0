#include "backend/substitute/replacement.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "backend/cpu/faults.h"
#include "backend/substitute/matrices.h"
#include "blas/routines.h"
#include "intent/plan/lower.h"
#include "support/hash.h"

namespace rewarp::substitute {
namespace {

using intent::NodeId;
using intent::TilePlan;

/// Below the first, BLAS spends its time packing. From the second on, it reaches most of the processor's peak.
constexpr int64_t kLeastReuse = 4;
constexpr int64_t kAmpleReuse = 32;
/// In elements. One may also be as large as the first output.
constexpr int64_t kLargestTemporary = 1 << 24;

constexpr std::string_view kPlanPrefix = "plan_";

runtime::Parameters parametersOfPlan(const runtime::Parameters& all) {
  runtime::Parameters own;
  for (const auto& [name, value] : all) {
    if (name.starts_with(kPlanPrefix)) own[name.substr(kPlanPrefix.size())] = value;
  }
  return own;
}

std::vector<bool> usedNodes(const TilePlan& plan) {
  std::vector<bool> used(plan.nodes.size());
  for (const TilePlan::Output& output : plan.outputs) used[output.value] = true;
  for (NodeId id = plan.nodes.size(); id-- > 0;) {
    for (const NodeId operand : plan[id].operands) used[operand] = used[operand] || used[id];
  }
  return used;
}

bool hasFold(const TilePlan& plan) {
  const std::vector<bool> used = usedNodes(plan);
  for (NodeId id = 0; id < used.size(); ++id) {
    if (used[id] && plan[id].kind == TilePlan::Node::Kind::Reduce) return true;
  }
  return false;
}

/// Dense, and in the order of the first output, which the rest of the plan follows.
TilePlan::Access denseAccess(const TilePlan& plan, uint32_t tensor, Axes axes) {
  const auto& like = plan.outputs.front().access.strides;
  std::vector<std::pair<int64_t, intent::AxisId>> order;
  for (; axes != 0; axes &= axes - 1) {
    const intent::AxisId axis = std::countr_zero(axes);
    order.emplace_back(like.contains(axis) ? std::abs(*like.at(axis).constant()) : INT64_MAX, axis);
  }
  std::ranges::sort(order);
  TilePlan::Access access{tensor};
  for (int64_t stride = 1; const auto& [rank, axis] : order) {
    access.strides[axis] = std::exchange(stride, stride * dimensionOf(plan, axis).extent);
  }
  return access;
}

}  // namespace

Replacement::Replacement(const Subject& subject, const TilePlan& plan, const intent::Shape& shape)
    : subject_(subject), plan_(specialize(plan, shape.values(plan))) {
  const auto isEmpty = [](const TilePlan::Axis& axis) { return *axis.extent.constant() <= 0; };
  if (plan_.outputs.empty() || std::ranges::any_of(plan_.axes, isEmpty)) {
    throw Error(Failure::Unsupported, Diagnostic{.code = "invalid_plan", .message = "it has nothing to compute"});
  }
  if (!matchWhole()) {
    const TilePlan rest = extractContractions();
    intent::Shape extended = shape;
    extended.arguments.resize(rest.parameters.size());
    intent::LoweredPlan lowered = lower(rest, extended);
    lowered.program.kernels.front().name = subject.kernel.name;
    rest_ = subject.backend.createPipeline(std::make_shared<const ir::Program>(std::move(lowered.program)), 0,
                                           {.parameters = parametersOfPlan(subject.parameters)});
    grid_ = lowered.grid;
    block_ = lowered.block;
    isSurelyFaster_ = !routines_.empty() && !hasFold(rest);
  }
  for (const auto& routine : routines_) isSurelyFaster_ &= routine->reuse() >= kAmpleReuse;
  if (!routines_.empty()) blas::routines();
}

bool Replacement::matchWhole() {
  if (plan_.outputs.size() != 1) return false;
  for (const auto match : {matchProduct, matchAttention}) {
    std::unique_ptr<Routine> routine = match(plan_, plan_.outputs.front());
    if (routine && routine->reuse() >= kLeastReuse) routines_.push_back(std::move(routine));
  }
  return !routines_.empty();
}

TilePlan Replacement::extractContractions() {
  TilePlan rest = plan_;
  // A temporary has every point of its axes, and those that a fold leaves out may lie beyond the tensors.
  if (std::ranges::any_of(plan_.nodes, [](const TilePlan::Node& node) { return node.upTo.has_value(); })) return rest;
  const std::vector<bool> used = usedNodes(plan_);
  const std::vector<Axes> free = freeAxes(plan_);
  const int64_t most = std::max(kLargestTemporary, pointsOf(plan_, axesOf(plan_.outputs.front().access)));
  for (NodeId id = 0; id < used.size(); ++id) {
    const int64_t points = pointsOf(plan_, free[id]);
    if (!used[id] || plan_[id].kind != TilePlan::Node::Kind::Reduce || points > most) continue;
    const TilePlan::Access access = denseAccess(plan_, plan_.parameters.size(), free[id]);
    plan_.parameters.push_back({fmt::format("__sums{}", id), plan_[id].type, true});
    std::unique_ptr<Routine> routine = matchProduct(plan_, {access, id});
    if (routine && routine->reuse() >= kLeastReuse) {
      routines_.push_back(std::move(routine));
      temporaryBytes_.push_back(points * sizeOf(plan_[id].type));
      rest.nodes[id] = {.kind = TilePlan::Node::Kind::Load, .type = plan_[id].type, .access = access};
    } else {
      plan_.parameters.pop_back();
    }
  }
  rest.parameters = plan_.parameters;
  return rest;
}

std::string Replacement::describe() const {
  if (routines_.empty()) return "code generated from its plan";
  std::string text;
  for (const auto& routine : routines_) text += (text.empty() ? "" : " and ") + routine->describe();
  return rest_ ? text + ", then code generated from the rest of its plan" : text;
}

std::unique_ptr<Relaunch> Replacement::relaunch(const runtime::Launch& launch) const {
  std::vector<uint64_t> bits = bitsOfArguments(subject_.kernel, launch);
  const size_t first = bits.size();
  bits.resize(plan_.parameters.size());
  auto other = std::make_unique<Relaunch>(launch, std::move(bits));
  for (size_t i = 0; i < temporaryBytes_.size(); ++i) other->allocate(first + i, temporaryBytes_[i]);
  other->launch.grid = grid_;
  other->launch.block = block_;
  other->launch.dynamicSharedBytes = 0;
  other->launch.globals = {};
  return other;
}

runtime::Artifact Replacement::prepare(const runtime::Launch& launch) {
  runtime::Artifact artifact = rest_ ? rest_->prepare(relaunch(launch)->launch)
                                     : runtime::Artifact{.hash = hashOf(describe()), .isSpeculative = launch.speculate};
  if (!subject_.parameters.empty()) artifact.parameters = runtime::select(subject_.parameters, tunables(launch));
  return artifact;
}

std::vector<runtime::Tunable> Replacement::tunables(const runtime::Launch& launch) {
  if (!routines_.empty()) return {routines_.front()->tunable(), panelDepthTunable()};
  std::vector<runtime::Tunable> tunables = rest_->tunables(relaunch(launch)->launch);
  for (runtime::Tunable& tunable : tunables) tunable.name.insert(0, kPlanPrefix);
  return tunables;
}

void Replacement::run(const runtime::Launch& launch) {
  const std::unique_ptr<Relaunch> other = relaunch(launch);
  if (rest_ && launch.timeout) rest_->prepare(other->launch);
  const Job job = jobFor(subject_.parameters, cpu::deadlineAfter(launch.timeout));
  try {
    for (const auto& routine : routines_) routine->run(other->arguments(), job);
    if (Worker(job).isLate()) throw Error(Failure::KernelFault, cpu::describeTimeout(subject_.kernel, launch));
    if (rest_) rest_->run(other->launch);
  } catch (const Error& error) {
    if (error.failure() != Failure::KernelFault) throw;
    Diagnostic fault = error.diagnostics().front();
    fault.location = subject_.program.resolve(subject_.kernel.location);
    throw Error(Failure::KernelFault, std::move(fault));
  }
}

}  // namespace rewarp::substitute
