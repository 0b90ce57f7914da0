#include "backend/substitute/judge.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "intent/plan/guard.h"
#include "intent/plan/naming.h"
#include "ir/walk.h"

namespace rewarp::substitute {
namespace {

using intent::Theorem;
using runtime::Seconds;

/// A smaller gain is within the noise, and not worth a change in rounding.
constexpr double kLeastSpeedup = 1.2;
constexpr int kTimedRounds = 3;

std::string at(const Subject& subject, ir::Location location) {
  return location.line == 0 ? "" : fmt::format(" (line {})", subject.program.resolve(location).line);
}

runtime::Substitution describe(const Theorem& theorem, const ir::Kernel& kernel, const intent::Shape& shape) {
  runtime::Substitution report{.proof = theorem.level == intent::Level::AllShapes ? "all_shapes" : "this_shape"};
  for (const intent::TilePlan::Output& output : theorem.plan.outputs) {
    report.expression +=
        (report.expression.empty() ? "" : "; ") + nameOf(theorem.plan, output, kernel, shape).expression;
  }
  return report;
}

bool losesPrecision(const ir::Kernel& kernel, const intent::TilePlan& plan) {
  const auto addsDoubles = [&](const ir::Op& op) {
    return (op.opcode == ir::Opcode::FAdd || op.opcode == ir::Opcode::Fma) &&
           kernel.typeOf(op.result()) == ir::Type::F64;
  };
  const auto addsLess = [](const intent::TilePlan::Node& node) {
    return node.kind == intent::TilePlan::Node::Kind::Reduce && node.opcode == ir::Opcode::FAdd &&
           node.type != ir::Type::F64;
  };
  return std::ranges::any_of(plan.nodes, addsLess) && ir::anyOp(kernel, kernel.body, addsDoubles);
}

/// Gives each tensor that the launch writes a copy. The launch passes the guard.
void copyOutputs(const Theorem& theorem, const intent::Shape& shape, Relaunch& trial) {
  const std::vector<int64_t> values = *withQuotients(theorem.plan, shape.values(theorem.plan));
  std::vector<int64_t> bytes(shape.arguments.size());
  std::vector<bool> isWritten(bytes.size());
  for (const intent::Guard::Reach& reach : theorem.guard.reaches) {
    const int64_t end = *reach.end.at(values);
    if (end <= *reach.begin.at(values)) continue;
    bytes[reach.tensor] = std::max(bytes[reach.tensor], end);
    if (reach.isWritten) isWritten[reach.tensor] = true;
  }
  for (uint32_t i = 0; i < bytes.size(); ++i) {
    if (!isWritten[i]) continue;
    std::memcpy(trial.allocate(i, bytes[i]), std::bit_cast<const void*>(shape.arguments[i].bits), bytes[i]);
  }
}

/// The two take turns, so that they meet the same load. The first round compiles, and faults the copies in.
double measureSpeedup(const Subject& subject, const Theorem& theorem, runtime::Pipeline& general,
                      runtime::Pipeline& replacement, const runtime::Launch& launch) {
  Relaunch trial(launch, bitsOfArguments(subject.kernel, launch));
  copyOutputs(theorem, shapeOf(subject.kernel, launch), trial);
  Seconds before = Seconds::max(), after = Seconds::max();
  try {
    for (int round = 0; round <= kTimedRounds && (round < 2 || after < 2 * before); ++round) {
      before = std::min(before, runtime::timeOf([&] { general.run(trial.launch); }));
      after = std::min(after, runtime::timeOf([&] { replacement.run(trial.launch); }));
    }
  } catch (const Error& error) {
    if (error.failure() != Failure::KernelFault) throw;
    return 0;
  }
  return before / after;
}

}  // namespace

Verdict judge(const Subject& subject, Theorems& theorems, runtime::Pipeline& general, const runtime::Launch& launch,
              const Allowance& allowance) {
  intent::Recognition found = theorems.find(launch, allowance.proof);
  if (const auto* obstacle = std::get_if<intent::Obstacle>(&found)) {
    return {.report = {.reason = "no proof: " + obstacle->reason + at(subject, obstacle->location)},
            .isFinal = !obstacle->isBudget};
  }
  const Theorem& theorem = std::get<Theorem>(found);
  const intent::Shape shape = shapeOf(subject.kernel, launch);
  const runtime::Substitution proved = describe(theorem, subject.kernel, shape);
  const auto refuse = [&](std::string reason, bool isFinal = true) {
    Verdict verdict{.report = proved, .isFinal = isFinal};
    verdict.report.reason = std::move(reason);
    return verdict;
  };
  for (const intent::Difference& difference : theorem.differences) {
    if (!difference.changesRange) continue;
    return refuse("more than rounding would change: " + difference.text + at(subject, difference.location));
  }
  if (losesPrecision(subject.kernel, theorem.plan)) return refuse("it adds in f64, and its plan in a narrower type");

  Verdict verdict{.report = proved, .theorem = theorem};
  try {
    verdict.replacement = std::make_unique<Replacement>(subject, theorem.plan, shape);
  } catch (const Error& error) {
    if (error.failure() != Failure::Unsupported) throw;
    return refuse(error.diagnostics().front().message);
  }
  Replacement& replacement = *verdict.replacement;
  verdict.report.replacement = replacement.describe();
  if (!allowance.needsSpeed) {
    verdict.report.reason = "REWARP_SUBSTITUTE is `always`";
  } else if (replacement.isSurelyFaster() && (allowance.mayCompile || !replacement.needsCompiler())) {
    verdict.report.reason = "a library is faster on matrices of this size";
  } else if (!allowance.mayMeasure) {
    return refuse("its launches have not yet taken long enough to repay a trial of its plan", false);
  } else if (const std::optional<std::string> fault = whyNot(theorem.guard, theorem.plan, shape)) {
    return refuse("the proof's guard fails: " + *fault, false);
  } else {
    const double speedup = measureSpeedup(subject, theorem, general, replacement, launch);
    if (speedup < kLeastSpeedup)
      return refuse(fmt::format("{} ran at {:.2f}x its speed", replacement.describe(), speedup));
    verdict.report.reason = fmt::format("it ran at {:.2f}x the kernel's speed", speedup);
  }
  return verdict;
}

}  // namespace rewarp::substitute
