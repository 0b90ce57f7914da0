#include "rewarp/plan.h"

#include <fmt/core.h>

#include <algorithm>

#include "api/problems.h"
#include "api/resident.h"
#include "plan/schedule.h"
#include "plan/shadow.h"

namespace rewarp {

using namespace api;
using namespace plan;

namespace {

bool isSame(Bytes a, Bytes b) { return a.data() == b.data() && a.size() == b.size(); }

void add(Transfers& total, const Transfers& more) {
  total.coldUploads += more.coldUploads;
  total.warmReuses += more.warmReuses;
  total.bytesUploaded += more.bytesUploaded;
  total.bytesDownloaded += more.bytesDownloaded;
  total.bytesSaved += more.bytesSaved;
}

}  // namespace

struct Plan::State {
  State(Chain checked, const PlanOptions& options)
      : chain(std::move(checked)), shadow(options.shadow), passes(schedule(chain, options.fuse)) {
    if (shadow && chain.opaqueStep) {
      refuse(Failure::Unsupported, "unsupported_policy",
             fmt::format("step {} follows pointers, so it cannot be shadowed on copies", *chain.opaqueStep),
             "pass each array as an argument of its own, or leave out the shadow");
    }
    for (Pass& pass : passes) {
      for (Argument& argument : pass.launch.arguments) keepOnDevice(argument);
    }
  }

  /// Makes an array Resident for the length of a run, unless it can be reached in another way too.
  void keepOnDevice(Argument& argument) {
    const Array* array = std::get_if<Array>(&argument.content);
    if (array == nullptr || array->bytes.empty() || chain.opaqueStep) return;
    const Bytes bytes = array->bytes;
    const auto isOtherView = [&](Chain::Use use) {
      const bool isResident = std::holds_alternative<Resident>(chain.argumentOf(use).content);
      return overlap(chain.bytesOf(use), bytes) && (isResident || !isSame(chain.bytesOf(use), bytes));
    };
    if (std::ranges::any_of(chain.arrays, isOtherView)) return;
    Array raw(bytes);
    raw.isWritable = true;
    argument = residents.try_emplace(bytes.data(), raw).first->second;
  }

  Origin originOf(size_t result) const {
    const size_t step = chain.writers[result].value_or(Chain::Use{}).step;
    const auto pass = std::ranges::find_if(passes, [&](const Pass& each) { return step < each.first + each.size; });
    return {step, static_cast<size_t>(pass - passes.begin()), pass != passes.end() && pass->size > 1};
  }

  void readBack(Transfers& transfers) const {
    for (const Pass& pass : passes) {
      for (const Argument& argument : pass.launch.arguments) {
        const auto* resident = std::get_if<Resident>(&argument.content);
        const auto isWanted = [&](const Argument& result) {
          return overlap(arrayOf(result)->bytes, resident->array().bytes);
        };
        if (resident != nullptr && std::ranges::any_of(chain.results, isWanted)) resident->state().fetch(transfers);
      }
    }
  }

  void compare(const Shadow& expected, const PlanReport& report) const {
    for (size_t i = 0; i < chain.results.size(); ++i) {
      const std::string difference = expected.compare(*arrayOf(chain.results[i]), *shadow);
      if (difference.empty()) continue;
      const Chain::Use writer = *chain.writers[i];
      refuse(Failure::KernelFault, "result_mismatch",
             fmt::format("{}, from {}, differs from the interpreter's: {}", chain.nameOf(writer),
                         report.launches[report.origins[i].launch].backend, difference),
             "widen the tolerance if maths functions or the order of atomics explain it; otherwise report it",
             chain.steps[writer.step].pipeline.signature().location);
    }
  }

  PlanReport run() {
    std::optional<Shadow> expected;
    if (shadow) expected.emplace(chain);
    PlanReport report{.wasShadowed = shadow.has_value()};
    for (auto& [start, resident] : residents) resident.invalidate();
    for (const Pass& pass : passes) {
      report.launches.push_back(take(pass.launch.pipeline.dispatch(pass.launch.arguments, pass.launch.policy)));
      add(report.transfers, report.launches.back().transfers);
    }
    readBack(report.transfers);
    for (size_t i = 0; i < chain.results.size(); ++i) report.origins.push_back(originOf(i));
    if (expected) compare(*expected, report);
    return report;
  }

  const Chain chain;
  const std::optional<Tolerance> shadow;
  std::vector<Pass> passes;
  std::map<const std::byte*, Resident> residents;  ///< The plan's own.
};

Result<Plan> Plan::create(std::vector<Step> steps, std::vector<Argument> results, const PlanOptions& options) {
  return guard([&] { return Plan(std::make_shared<State>(Chain(std::move(steps), std::move(results)), options)); });
}

Result<PlanReport> Plan::run() const {
  return guard([&] { return state_->run(); });
}

std::string Plan::explain() const {
  const Chain& chain = state_->chain;
  std::string text;
  for (size_t i = 0; i < state_->passes.size(); ++i) {
    const Pass& pass = state_->passes[i];
    const std::string steps = pass.size == 1
                                  ? fmt::format("step {}", pass.first)
                                  : fmt::format("steps {} to {}, fused", pass.first, pass.first + pass.size - 1);
    text += fmt::format("launch {} on {}: {} ({})\n", i, backendOf(pass.launch.pipeline),
                        pass.launch.pipeline.signature().name, steps);
    if (!pass.reason.empty()) text += fmt::format("  not fused with launch {}: {}\n", i - 1, pass.reason);
    for (const Chain::Use use : pass.dropped) text += fmt::format("  never stored: {}\n", chain.nameOf(use));
  }
  for (size_t i = 0; i < chain.results.size(); ++i) {
    const std::optional<Chain::Use> writer = chain.writers[i];
    text += fmt::format(
        "result {}: {}\n", i,
        writer ? fmt::format("{}, from launch {}", chain.nameOf(*writer), state_->originOf(i).launch) : "empty");
  }
  return state_->shadow ? text + "each run is compared with the interpreter's\n" : text;
}

}  // namespace rewarp
