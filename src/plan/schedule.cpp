#include "plan/schedule.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "api/problems.h"
#include "api/program.h"
#include "api/router.h"
#include "api/types.h"
#include "support/rounding.h"
#include "transform/fuse.h"
#include "transform/optimize.h"

namespace rewarp::plan {
namespace {

using namespace api;
using transform::FusionGroup;
using transform::Stage;

analysis::Actual actualOf(const Slot& slot) {
  analysis::Actual actual{reinterpret_cast<uintptr_t>(slot.array.data()), slot.array.size()};
  std::memcpy(&actual.bits, slot.scalar.data(), std::min(slot.scalar.size(), sizeof actual.bits));
  return actual;
}

std::string obstacleOf(const Step& step) {
  const Policy& policy = step.policy;
  const std::string& name = step.pipeline.signature().name;
  if (policy.timeout || policy.maxUlps || policy.persistent != Mode::Auto || policy.speculation != Mode::Auto) {
    return fmt::format("`{}` has a policy of its own", name);
  }
  return step.pipeline.state().optimize ? "" : fmt::format("`{}` is not to be optimised", name);
}

Stage stageOf(const Step& step, const CheckedCall& call) {
  const ir::Program& program = irOf(step.pipeline.state().program);
  Stage stage{.files = program.files,
              .kernel = program.kernels[0],
              .dispatch = {toDim3(call.grid), toDim3(call.block)},
              .backend = backendOf(step.pipeline),
              .obstacle = obstacleOf(step)};
  for (const Slot& slot : call.slots) stage.dispatch.arguments.push_back(actualOf(slot));
  if (stage.obstacle.empty()) transform::optimize(stage.kernel);
  return stage;
}

/// It fails if the back end cannot run the fused kernel.
Result<Pass> fuse(const Chain& chain, std::span<const Stage> stages, const FusionGroup& group) {
  const size_t end = group.first + group.size;
  transform::Fused fused = transform::fuse(stages, group, [&](const analysis::Actual& array) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it is the address that actualOf took.
    return chain.isNeeded({reinterpret_cast<const std::byte*>(array.bits), array.size}, end);
  });
  const Pipeline& first = chain.steps[group.first].pipeline;
  const Program program = wrap(std::move(fused.program));
  const Result<Pipeline> pipeline = isRouted(first.state())
                                        ? guard([&] { return first.state().router->compileAnother(program, {}); })
                                        : compile(program, first.backend());
  if (!pipeline) return pipeline.problems();

  const auto count = static_cast<uint32_t>(group.forms[0].count);
  const uint32_t threads = std::min(256U, pipeline->state().capabilities.maxThreads);
  Pass pass{group.first, group.size, {*pipeline}, group.reason};
  pass.launch.policy = {.grid = Extent{std::max(1U, divideUp(count, threads))},
                        .block = Extent{threads},
                        .label = fmt::format("steps {} to {}", group.first, end - 1)};
  std::vector<Argument>& arguments = pass.launch.arguments;
  for (const auto [step, index] : fused.sources) {
    const Parameter& parameter = pipeline->signature().parameters[arguments.size()];
    if (parameter.type != Type::Pointer) {
      arguments.emplace_back(Argument::Scalar{std::nullopt, chain.calls[step].slots[index].scalar});
    } else {
      arguments.push_back(fused.isUsed[arguments.size()] ? chain.argumentOf({step, index}) : nullptr);
    }
    // An array that one step takes as const is writable if another writes it.
    if (auto* array = std::get_if<Array>(&arguments.back().content)) array->isWritable = true;
  }
  arguments.push_back(Argument::byValue(count));
  for (const auto [step, index] : fused.dropped) pass.dropped.push_back({step, index});
  if (const Result<> checked = pipeline->check(arguments, pass.launch.policy); !checked) return checked.problems();
  return pass;
}

}  // namespace

std::string backendOf(const Pipeline& pipeline) {
  return isRouted(pipeline.state()) ? "auto" : pipeline.backend()->name();
}

std::vector<Pass> schedule(const Chain& chain, bool mayFuse) {
  std::vector<Pass> passes;
  const auto addUnfused = [&](const FusionGroup& group, const std::string& reason) {
    for (size_t i = group.first; i < group.first + group.size; ++i) {
      passes.push_back({i, 1, chain.steps[i], i == group.first ? group.reason : reason});
    }
  };
  if (!mayFuse) {
    addUnfused({.size = chain.steps.size()}, "fusion is off");
    return passes;
  }
  std::vector<Stage> stages;
  stages.reserve(chain.steps.size());
  for (size_t i = 0; i < chain.steps.size(); ++i) stages.push_back(stageOf(chain.steps[i], chain.calls[i]));
  for (const FusionGroup& group : transform::groupForFusion(stages)) {
    if (group.size == 1) {
      addUnfused(group, "");
    } else if (Result<Pass> fused = fuse(chain, stages, group)) {
      passes.push_back(*std::move(fused));
    } else {
      if (fused.error().kind != Problem::Kind::Unsupported) raise(fused.problems());
      addUnfused(group, fused.error().message);
    }
  }
  return passes;
}

}  // namespace rewarp::plan
