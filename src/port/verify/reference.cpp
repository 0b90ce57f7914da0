#include "port/verify/reference.h"

#include <fmt/core.h>

#include <algorithm>
#include <random>
#include <set>

namespace rewarp::port {
namespace {

using interpreter::Outcome;
using interpreter::Progress;

constexpr size_t kMaxPrinted = 1 << 20;

/// Thrown from the interpreter's progress function.
struct TooCostly : std::exception {
  TooCostly(const Progress& progress, double cost) : progress(progress), cost(cost) {}

  Progress progress;
  double cost;
};

std::vector<uint64_t> pickBlocks(uint64_t total, uint64_t wanted, uint64_t seed) {
  std::set<uint64_t> picked{0};
  if (wanted > 1) picked.insert(total - 1);
  std::mt19937_64 random(seed);
  while (picked.size() < std::min(wanted, total)) picked.insert(random() % total);
  return {picked.begin(), picked.end()};
}

}  // namespace

Reference interpretWith(const Workload& input, const RunOptions& run, interpreter::Options options) {
  const uint64_t blocks = input.launch.grid.count();
  Reference reference{.workload = input.clone(), .whole = options.blocks.empty() || options.blocks.size() == blocks};
  runtime::Launch launch = reference.workload->launch;
  launch.print = [&](std::string_view text) {
    if (reference.printed.size() < kMaxPrinted) reference.printed += text;
    input.launch.print(text);
  };
  options.allowed = run.allowed;
  options.progress = [&, watch = std::move(options.progress)](const Progress& progress) {
    run.progress(fmt::format("interpreting: block {} of {}", progress.blocksFinished + 1, progress.blockCount));
    if (watch) watch(progress);
  };
  reference.result = interpreter::interpret(input.binding.program(), input.binding.kernel(), launch, options);
  reference.cost = 1.0 * reference.result.operations * blocks / std::max<uint64_t>(reference.result.blocksFinished, 1);
  return reference;
}

Reference interpretWhole(const Workload& input, const RunOptions& run, uint64_t budget) {
  // The pace is measured after the first block, which often has work of its own.
  std::optional<Progress> start;
  const auto watch = [&](const Progress& now) {
    if (now.blocksFinished == 0) return;
    if (!start) start = now;
    const uint64_t operations = now.operations - start->operations;
    if (now.blocksFinished == start->blocksFinished || operations < budget / 50) return;
    const double pace = 1.0 * operations / (now.blocksFinished - start->blocksFinished);
    const double cost = now.operations + pace * (now.blockCount - now.blocksFinished - 1);
    if (cost > 1.1 * budget) throw TooCostly(now, cost);
  };
  try {
    return interpretWith(input, run, {.operationBudget = budget, .progress = watch});
  } catch (const TooCostly& stop) {
    return {.result = {.outcome = Outcome::BudgetExpired,
                       .operations = stop.progress.operations,
                       .blocksFinished = stop.progress.blocksFinished},
            .cost = stop.cost};
  }
}

Reference interpretSample(const Workload& input, const RunOptions& run, uint64_t budget, double cost) {
  const uint64_t total = input.launch.grid.count();
  // Blocks differ in cost, so the sample aims well below the budget, and shrinks if it still exceeds it.
  const double affordable = budget / cost * total;
  auto wanted = static_cast<uint64_t>(affordable < 2 ? 1 : std::max(2.0, affordable / 4));
  while (true) {
    Reference sample =
        interpretWith(input, run, {.operationBudget = budget, .blocks = pickBlocks(total, wanted, run.data.seed)});
    const uint64_t fit = sample.result.blocksFinished;
    if (sample.result.outcome != Outcome::BudgetExpired || fit == 0 || wanted == 1) return sample;
    wanted = std::max<uint64_t>(fit / 2, 1);
  }
}

}  // namespace rewarp::port
