#include "transform/fusion_groups.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace rewarp::transform {
namespace {

using analysis::Actual;
using analysis::Elementwise;

/// A launch may have 4,096 bytes of parameters, and the count is one more.
constexpr uint64_t kMaxParameterBytes = 4000;
/// The element's bytes are kept in registers.
constexpr uint64_t kMaxStride = 256;

struct Use {
  const Stage* stage;
  const Elementwise::Access* access;

  const ir::Parameter& parameter() const { return stage->kernel.parameters[access->parameter]; }
  const Actual& array() const { return stage->dispatch.arguments[access->parameter]; }
  std::string name() const { return fmt::format("`{}` of `{}`", parameter().name, stage->kernel.name); }
};

/// Why one element's `other` may meet another element's `store`, or nothing.
std::string findConflict(const Use& store, const Use& other, uint64_t count) {
  const Actual& a = store.array();
  const Actual& b = other.array();
  if (a.bits != b.bits) {
    const bool overlap = a.bits < b.bits + b.size && b.bits < a.bits + a.size;
    return overlap ? fmt::format("{} partly overlaps {}, which is written", other.name(), store.name()) : "";
  }
  for (const Use* use : {&store, &other}) {
    if (use->access->slot) continue;
    return fmt::format("{} is {} elsewhere than at the thread's own element", use->name(),
                       use->access->isStore ? "written" : "read");
  }
  const uint64_t stride = store.access->slot->stride;
  if (stride != other.access->slot->stride) {
    return fmt::format("{} has elements of {} bytes, and {} of {}", store.name(), stride, other.name(),
                       other.access->slot->stride);
  }
  if (stride > kMaxStride) return fmt::format("{} has elements of more than {} bytes", store.name(), kMaxStride);
  return b.size / stride < count ? fmt::format("{} has fewer than {} elements", other.name(), count) : "";
}

/// Why these stages cannot be one kernel, or nothing.
std::string findObstacle(std::span<const Stage> stages, std::span<const Elementwise> forms) {
  if (stages.back().backend != stages.front().backend) {
    return fmt::format("`{}` is for {}, and `{}` for {}", stages.back().kernel.name, stages.back().backend,
                       stages.front().kernel.name, stages.front().backend);
  }
  const uint64_t count = forms.back().count;
  if (count != forms.front().count) {
    return fmt::format("`{}` has {} elements, and `{}` has {}", stages.back().kernel.name, count,
                       stages.front().kernel.name, forms.front().count);
  }
  std::vector<Use> uses;
  uint64_t parameterBytes = 0;
  for (size_t i = 0; i < stages.size(); ++i) {
    for (const ir::Parameter& parameter : stages[i].kernel.parameters) parameterBytes += parameter.aggregateSize + 16;
    for (const Elementwise::Access& access : forms[i].accesses) {
      if (const Use use{&stages[i], &access}; use.parameter().aggregateSize == 0) uses.push_back(use);
    }
  }
  if (parameterBytes > kMaxParameterBytes) return "one kernel cannot have so many parameters";
  for (const Use& store : uses) {
    if (!store.access->isStore) continue;
    for (const Use& other : uses) {
      if (std::string conflict = findConflict(store, other, count); !conflict.empty()) return conflict;
    }
  }
  return {};
}

std::variant<Elementwise, std::string> formOf(const Stage& stage) {
  if (!stage.obstacle.empty()) return stage.obstacle;
  auto match = analysis::matchElementwise(stage.kernel, stage.dispatch);
  if (const auto* reason = std::get_if<std::string>(&match)) return fmt::format("`{}` {}", stage.kernel.name, *reason);
  if (std::string reason = findObstacle({&stage, 1}, {&std::get<Elementwise>(match), 1}); !reason.empty())
    return reason;
  return match;
}

}  // namespace

std::vector<FusionGroup> groupForFusion(std::span<const Stage> stages) {
  std::vector<FusionGroup> groups;
  std::string reason;
  for (size_t i = 0; i < stages.size(); ++i) {
    auto match = formOf(stages[i]);
    if (const auto* obstacle = std::get_if<std::string>(&match)) {
      reason = *obstacle;
      groups.push_back({.first = i, .reason = i == 0 ? "" : reason});
      continue;
    }
    if (i > 0 && !groups.back().forms.empty()) {
      FusionGroup& group = groups.back();
      group.forms.push_back(std::get<Elementwise>(match));
      reason = findObstacle(stages.subspan(group.first, group.size + 1), group.forms);
      if (reason.empty()) {
        ++group.size;
        continue;
      }
      group.forms.pop_back();
    }
    groups.push_back({.first = i, .forms = {std::get<Elementwise>(std::move(match))}, .reason = reason});
  }
  return groups;
}

}  // namespace rewarp::transform
