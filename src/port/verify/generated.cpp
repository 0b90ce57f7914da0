#include "port/verify/generated.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

namespace rewarp::port {
namespace {

using Kind = CaseResult::Kind;

/// What the smallest launch should cost, and the least that any variation of it may.
constexpr double kBaseCost = 300'000;
constexpr uint64_t kStepBudget = 3'000'000;
/// Limits the search for a precondition.
constexpr size_t kMaxProbes = 32;

/// A generated launch, and what the interpreter made of it.
struct Trial {
  Size size;
  std::unique_ptr<Workload> workload;  ///< Null for an illegal launch.
  Reference reference;

  bool works() const { return workload && reference.finished(); }
  bool expired() const { return workload && reference.result.outcome == interpreter::Outcome::BudgetExpired; }
};

Trial attempt(const Checker& checker, const Size& size, uint64_t budget) {
  Trial trial{size, checker.generate(size)};
  if (trial.workload) trial.reference = interpretWhole(*trial.workload, checker.options(), budget);
  return trial;
}

/// Shrinks the user's size until it fits `budget`, aiming at `target` operations.
Trial attemptSmall(const Checker& checker, double cost, double target, uint64_t budget) {
  Trial trial = attempt(checker, checker.sizes().shrink(checker.sizes().user(), cost / target), budget);
  for (int retries = 2; retries > 0 && trial.expired(); --retries) {
    const Size smaller = checker.sizes().shrink(trial.size, 4 * trial.reference.cost / target);
    if (smaller == trial.size) break;
    trial = attempt(checker, smaller, budget);
  }
  return trial;
}

/// A cost that falls faster than the size, as a matrix product's does, leaves the first guess far too small.
void growTowards(const Checker& checker, Trial& trial, double cost, double target, uint64_t budget) {
  const Sizes& sizes = checker.sizes();
  Size tried = trial.size;
  for (int halvings = std::ilogb(cost / target); halvings > 0 && !trial.expired(); --halvings) {
    if (trial.works() && trial.reference.result.operations >= target / 4) return;
    const Size larger = sizes.shrink(sizes.user(), std::ldexp(1, halvings));
    if (std::exchange(tried, larger) == larger) continue;
    Trial next = attempt(checker, larger, budget);
    if (next.expired()) return;
    if (next.works()) trial = std::move(next);
  }
}

/// Records the trial, and returns the warning for one that is legal and does not work.
std::optional<Diagnostic> check(Checker& checker, Kind kind, Trial& trial) {
  if (trial.works()) {
    checker.checkGenerated(kind, trial.size, *trial.workload, trial.reference);
    return std::nullopt;
  }
  CaseResult& result = checker.record(kind, trial.size, trial.workload.get(), &trial.reference);
  if (!trial.workload) return std::nullopt;

  const Binding& binding = checker.binding();
  Diagnostic warning = trial.reference.result.hasErrors()
                           ? trial.reference.result.diagnostics.front()
                           : Diagnostic{.code = "timeout",
                                        .message = "it does not end within the step budget",
                                        .location = binding.program().resolve(binding.kernel().location)};
  result.status = CaseResult::Status::Precondition;
  result.detail = warning.message;
  warning.severity = Severity::Warning;
  warning.message = fmt::format("with {}, {}", result.describeSize(), warning.message);
  return warning;
}

/// For a launch that differs from the user's in its data and in several symbols, so that no one cause can be named.
void checkSmall(Checker& checker, Kind kind, Trial& trial) {
  if (trial.expired()) {
    checker.record(kind, trial.size, trial.workload.get(), &trial.reference).detail = "it exceeds the step budget";
  } else if (std::optional<Diagnostic> warning = check(checker, kind, trial)) {
    warning->message = "the kernel needs the user's own sizes or data: on generated data " + warning->message;
    warning->suggestedFix = "if an input holds indices or offsets, give it an `init` range in the spec";
    checker.add(std::move(*warning));
  }
}

void checkAxis(Checker& checker, const Size& base, size_t axis, uint64_t budget) {
  const auto attemptAt = [&](int64_t value) {
    Size size = base;
    size[axis] = value;
    return attempt(checker, size, budget);
  };

  std::map<int64_t, bool> known{{base[axis], true}};
  std::vector<int64_t> bad;
  std::optional<Diagnostic> first;
  for (const int64_t value : checker.sizes().edgeValues(axis, base[axis])) {
    if (checker.failed()) return;
    // A value above the base may cost more in proportion, and that says nothing about the kernel.
    Trial trial = attemptAt(value);
    if (trial.expired() && value > base[axis]) continue;
    known[value] = trial.works();
    if (std::optional<Diagnostic> warning = check(checker, Kind::Edge, trial)) {
      bad.push_back(value);
      if (!first) first = std::move(warning);
    }
  }
  if (!first) return;

  const std::string need = inferPrecondition(base[axis], bad, [&](int64_t value) {
    if (!known.contains(value)) known.emplace(value, known.size() < kMaxProbes && attemptAt(value).works());
    return known[value];
  });
  first->message = fmt::format("the kernel needs {} to be {}: {}", checker.sizes().name(axis), need, first->message);
  first->suggestedFix = "guard the kernel against other sizes, or make sure that no caller uses them";
  checker.add(std::move(*first));
}

}  // namespace

void checkReducedSize(Checker& checker, double cost) {
  if (checker.sizes().shrink(checker.sizes().user(), 2) == checker.sizes().user()) return;
  const uint64_t budget = checker.options().budget;
  Trial trial = attemptSmall(checker, cost, 0.1 * budget, budget / 2);
  growTowards(checker, trial, cost, 0.1 * budget, budget / 2);
  checkSmall(checker, Kind::Reduced, trial);
}

void checkEdgeCases(Checker& checker, double cost) {
  const Size& user = checker.sizes().user();
  if (std::ranges::none_of(user, [](int64_t value) { return value > 1; })) return;
  Trial base = attemptSmall(checker, cost, kBaseCost, kStepBudget);
  // Shrinking may have broken a precondition, which the user's own size meets.
  if (!base.works() && base.size != user) {
    if (Trial own = attempt(checker, user, kStepBudget); own.works()) base = std::move(own);
  }
  checkSmall(checker, Kind::Edge, base);
  if (!base.works()) return;

  const uint64_t budget = std::max(kStepBudget, 4 * base.reference.result.operations);
  const size_t diagnostics = checker.report().diagnostics.size();
  for (size_t axis = 0; axis < user.size(); ++axis) checkAxis(checker, base.size, axis, budget);

  if (user.size() == 1 || checker.report().diagnostics.size() > diagnostics) return;
  Trial ones = attempt(checker, Size(user.size(), 1), budget);
  if (std::optional<Diagnostic> warning = check(checker, Kind::Edge, ones)) {
    warning->message = "the kernel needs some extent to exceed 1: " + warning->message;
    checker.add(std::move(*warning));
  }
}

}  // namespace rewarp::port
