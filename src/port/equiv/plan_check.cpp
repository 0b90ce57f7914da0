#include "port/equiv/plan_check.h"

#include <fmt/core.h>

#include <algorithm>

#include "intent/plan/evaluate.h"
#include "intent/plan/text.h"
#include "port/contract/recognize.h"

namespace rewarp::port {
namespace {

std::variant<intent::Recognition, Refutation> confirm(const Binding& binding, const intent::TilePlan& plan,
                                                      const intent::Counterexample& counterexample) {
  const RunOptions options;
  Exhibit exhibit = realize(binding, counterexample, options.data.seed);
  const Reference reference = interpretWith(*exhibit.workload, options, {.timeout = options.timeout});
  if (!reference.finished()) throw Error(Failure::KernelFault, reference.result.diagnostics);
  const Tensors planned = evaluate(plan, *exhibit.workload);
  const Rival rival{planned, [&](const Workload& other) { return evaluate(plan, other); }};
  if (std::optional<std::string> mismatch = findMismatch(exhibit, counterexample, reference, rival, options)) {
    return Refutation{std::move(*mismatch), std::move(exhibit.workload)};
  }
  return intent::Obstacle{describeUnconfirmed(exhibit), binding.kernel().location};
}

}  // namespace

void requireParameters(const intent::TilePlan& plan, const ir::Kernel& kernel, const intent::Shape& shape,
                       const Origin& origin) {
  const intent::TilePlan wanted{.parameters = intent::planParameters(kernel, shape)};
  if (plan.parameters == wanted.parameters) return;
  const std::string header = print(wanted);
  origin.fail("invalid_plan", fmt::format("the plan's parameters are not those of `{}`", kernel.name),
              fmt::format("start it with `{}`", header.substr(0, header.find('\n'))));
}

Tensors evaluate(const intent::TilePlan& plan, const Workload& input) {
  Tensors tensors = input.tensors.clone();
  const ir::Kernel& kernel = input.binding.kernel();
  auto shape = std::get<intent::Shape>(shapeOf(input.binding, input.values));
  for (size_t i = 0; i < kernel.parameters.size(); ++i) {
    uint64_t& bits = shape.arguments[i].bits;
    const void* argument = input.launch.arguments[i];
    if (const std::optional<size_t> tensor = input.binding.tensorAt(i)) {
      bits = reinterpret_cast<uintptr_t>(tensors[*tensor].data);
    } else if (kernel.parameters[i].aggregateSize != 0) {
      bits = reinterpret_cast<uintptr_t>(argument);
    } else if (shape.arguments[i].bytes) {
      bits = *static_cast<const uintptr_t*>(argument);
    }
  }
  intent::evaluate(plan, shape);
  return tensors;
}

std::variant<intent::Recognition, Refutation> checkPlan(const Binding& binding, const intent::TilePlan& plan,
                                                        const Origin& origin, const intent::Budget& budget) {
  const auto launch = shapeOf(binding, binding.spec().values());
  if (const auto* obstacle = std::get_if<intent::Obstacle>(&launch)) return *obstacle;
  const auto& shape = std::get<intent::Shape>(launch);
  requireParameters(plan, binding.kernel(), shape, origin);

  auto verdict = intent::prove(binding.kernel(), shape, plan, budget);
  if (const auto* obstacle = std::get_if<intent::Obstacle>(&verdict)) return *obstacle;
  if (auto* theorem = std::get_if<intent::Theorem>(&verdict))
    return admit(std::move(*theorem), binding.kernel(), shape);
  return confirm(binding, plan, std::get<intent::Counterexample>(verdict));
}

}  // namespace rewarp::port
