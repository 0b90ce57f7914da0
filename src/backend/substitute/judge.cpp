#include "backend/substitute/judge.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "backend/cpu/floating_point.h"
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
  for (int round = 0; round <= kTimedRounds && (round < 2 || after < 2 * before); ++round) {
    before = std::min(before, runtime::timeOf([&] { general.run(trial.launch); }));
    after = std::min(after, runtime::timeOf([&] { replacement.run(trial.launch); }));
  }
  return before / after;
}

/// Empty if the plan's results differ from the kernel's only as those of another order of summation do.
std::string whyUnfaithful(const Subject& subject, const Theorem& theorem) {
  for (const intent::Difference& difference : theorem.differences) {
    if (!difference.changesRange) continue;
    return "more than rounding would change: " + difference.text + at(subject, difference.location);
  }
  return losesPrecision(subject.kernel, theorem.plan) ? "it adds in f64, and its plan in a narrower type" : "";
}

struct Finding {
  bool isFaster;
  std::string reason;
  bool isFinal = true;
};

Finding compareSpeed(const Subject& subject, const Theorem& theorem, runtime::Pipeline& general,
                     Replacement& replacement, const runtime::Launch& launch, const Allowance& allowance) {
  if (!allowance.needsSpeed) return {true, "REWARP_SUBSTITUTE is `always`"};
  if (replacement.isSurelyFaster() && (allowance.mayCompile || !replacement.needsCompiler())) {
    return {true, "a library is faster on matrices of this size"};
  }
  if (!allowance.mayMeasure) return {false, "its launches have not yet taken long enough to repay a trial", false};
  if (const std::optional<std::string> fault = whyNot(theorem.guard, theorem.plan, shapeOf(subject.kernel, launch))) {
    return {false, "the proof's guard fails: it " + *fault, false};
  }
  const double speedup = measureSpeedup(subject, theorem, general, replacement, launch);
  const bool isFaster = speedup >= kLeastSpeedup;
  return {isFaster,
          fmt::format("{} ran at {:.2f}x the kernel's speed", isFaster ? "it" : replacement.describe(), speedup)};
}

void fillIn(Verdict& verdict, const Subject& subject, Theorems& theorems, runtime::Pipeline& general,
            const runtime::Launch& launch, const Allowance& allowance) {
  intent::Recognition found = theorems.find(launch, allowance.proof);
  if (const auto* obstacle = std::get_if<intent::Obstacle>(&found)) {
    verdict.report.reason = "no proof: " + obstacle->reason + at(subject, obstacle->location);
    verdict.isFinal = !obstacle->isBudget;
    return;
  }
  const Theorem& theorem = verdict.theorem.emplace(std::get<Theorem>(std::move(found)));
  const intent::Shape shape = shapeOf(subject.kernel, launch);
  verdict.report = describe(theorem, subject.kernel, shape);
  verdict.report.reason = whyUnfaithful(subject, theorem);
  if (!verdict.report.reason.empty()) return;

  auto replacement = std::make_unique<Replacement>(subject, theorem.plan, shape);
  const Finding finding = compareSpeed(subject, theorem, general, *replacement, launch, allowance);
  verdict.report.reason = finding.reason;
  verdict.isFinal = finding.isFinal;
  if (!finding.isFaster) return;
  replacement->prepare(launch);
  verdict.report.replacement = replacement->describe();
  verdict.replacement = std::move(replacement);
}

}  // namespace

Verdict judge(const Subject& subject, Theorems& theorems, runtime::Pipeline& general, const runtime::Launch& launch,
              const Allowance& allowance) {
  const cpu::DefaultFloatingPoint floatingPoint;
  Verdict verdict;
  try {
    fillIn(verdict, subject, theorems, general, launch, allowance);
  } catch (const Error& error) {
    verdict.report.reason = error.diagnostics().front().message;
  }
  return verdict;
}

}  // namespace rewarp::substitute
