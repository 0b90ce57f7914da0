#include "port/planner/judge.h"

#include <fmt/core.h>

#include <algorithm>

#include "intent/plan/given.h"
#include "port/contract/recognize.h"
#include "port/equiv/plan_check.h"

namespace rewarp::port::planner {
namespace {

/// The operations of one run, of the kernel or of the plan.
constexpr uint64_t kBudget = 100'000'000;

struct Trial {
  std::string_view obstacle = "the launch is too large to test";  ///< Empty if the results were compared.
  std::optional<Refutation> refutation;
};

Trial runBoth(const Binding& binding, const intent::TilePlan& plan, const Distribution& distribution,
              const RunOptions& options) {
  const uint64_t number = &distribution - distributions().data();
  // A refutation goes to the provider, so none of the user's data may be in it.
  std::unique_ptr<Workload> input =
      generate(binding, binding.spec().values(), distribution, options.data.seed + number, /*generatedOnly=*/true);
  const Reference reference = interpretWhole(*input, options, kBudget);
  if (number == 0 && reference.result.hasErrors()) throw Error(Failure::KernelFault, reference.result.diagnostics);
  if (!reference.finished()) return {};
  const Tensors planned = evaluate(plan, *input);
  const Rival rival{planned, [&](const Workload& other) { return evaluate(plan, other); }};
  std::optional<std::string> mismatch = findMismatch(*input, reference, rival, options);
  if (mismatch) return {{}, Refutation{std::move(*mismatch), std::move(input)}};
  return {isComparable(*input, reference, rival, options) ? "" : "the kernel's result depends on the order of atomics"};
}

/// A proof is over the reals, and lists only how the kernel rounds. The plan may still overflow where the kernel does
/// not.
void addRangeOfPlan(intent::Theorem& theorem, const Binding& binding, const RunOptions& options) {
  if (theorem.isExact) return;
  const Distribution& large = *std::ranges::find(distributions(), true, &Distribution::isExtreme);
  if (const std::optional<Refutation> found = runBoth(binding, theorem.plan, large, options).refutation) {
    theorem.differences.push_back({"special_values",
                                   fmt::format("after the plan on {}, {}", large.name, found->mismatch),
                                   binding.kernel().location, true});
  }
}

}  // namespace

Judgement judge(const Binding& binding, const intent::TilePlan& plan, const Origin& origin, const Checks& checks) {
  const auto shape = std::get<intent::Shape>(shapeOf(binding, binding.spec().values()));
  requireParameters(plan, binding.kernel(), shape, origin);
  if (plan.outputs.empty()) origin.fail("invalid_plan", "the plan has no output", "see docs/tileplan.md");
  if (const std::optional<std::string> excess = findExcess(plan, shape)) origin.fail("invalid_plan", *excess);
  for (const intent::TilePlan::Output& output : plan.outputs) {
    const std::optional<size_t> tensor = binding.tensorAt(output.access.tensor);
    if (tensor && binding.spec().tensors[*tensor].isOutput()) continue;
    origin.fail("invalid_plan",
                fmt::format("`{}` is no output of the spec", plan.parameters[output.access.tensor].name));
  }
  const bool mayRun = countOperations(plan, shape) <= kBudget;

  auto verdict = checkPlan(binding, withPlainAxes(plan), origin, checks.proof);
  if (auto* refutation = std::get_if<Refutation>(&verdict)) return std::move(*refutation);
  auto& recognition = std::get<intent::Recognition>(verdict);
  if (auto* theorem = std::get_if<intent::Theorem>(&recognition)) {
    if (mayRun) addRangeOfPlan(*theorem, binding, checks.run);
    recognition = admit(withOwnReaches(std::move(*theorem), shape), binding.kernel(), shape);
  }
  if (auto* theorem = std::get_if<intent::Theorem>(&recognition)) return Accepted{std::move(*theorem)};

  intent::Obstacle obstacle = std::get<intent::Obstacle>(recognition);
  Accepted tested{assumeTested(withPlainAxes(plan), shape), obstacle.reason};
  for (const Distribution& distribution : distributions()) {
    Trial trial = mayRun ? runBoth(binding, plan, distribution, checks.run) : Trial();
    if (trial.refutation) return std::move(*trial.refutation);
    if (trial.obstacle.empty()) tested.testedOn.emplace_back(distribution.name);
    if (!tested.testedOn.empty()) continue;
    obstacle.reason += fmt::format(", and {}", trial.obstacle);
    return obstacle;
  }
  if (std::holds_alternative<intent::Obstacle>(admit(tested.theorem, binding.kernel(), shape))) return obstacle;
  return tested;
}

}  // namespace rewarp::port::planner
