#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "rewarp/pipeline.h"

namespace rewarp {

/// One dispatch of a chain.
struct Step {
  Pipeline pipeline;
  std::vector<Argument> arguments{};
  Policy policy{};
};

/// A float passes if |got - want| <= absolute + relative * |want|, and NaN only with NaN. All else must be equal.
struct Tolerance {
  double absolute = 0;
  double relative = 0;
};

struct PlanOptions {
  bool fuse = true;
  /// Each run is first made by the interpreter, step by step, on copies. A fault there, or a difference in a result,
  /// is an error.
  std::optional<Tolerance> shadow{};
};

/// Where a result came from.
struct Origin {
  size_t step = 0;    ///< The last that may have written it.
  size_t launch = 0;  ///< Index into PlanReport::launches.
  bool wasFused = false;
};

struct PlanReport {
  std::vector<Report> launches;
  std::vector<Origin> origins;  ///< For each result.
  Transfers transfers;          ///< Of the whole run.
  bool wasShadowed = false;
};

/// A chain of dispatches, checked and compiled for its arguments; see docs/plans.md. The arrays must outlive it, and
/// may have other contents at each run. Copies are handles to the same one, for one thread at a time.
class REWARP_API Plan {
 public:
  /// `results` are the arrays, or Residents, that a run brings up to date on the host. Any other array that a step
  /// writes is scratch, whose contents are unspecified afterwards, unless it is a Resident. It touches none of them.
  static Result<Plan> create(std::vector<Step> steps, std::vector<Argument> results, const PlanOptions& options = {});

  Result<PlanReport> run() const;
  /// For people: the launches, what is fused and why the rest is not, and what is read back.
  std::string explain() const;

  struct State;

 private:
  explicit Plan(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

}  // namespace rewarp
