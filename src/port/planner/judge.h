#pragma once

#include <variant>

#include "port/equiv/trial.h"

namespace rewarp::port::planner {

struct Checks {
  intent::Budget proof;
  RunOptions run;
};

/// A plan that is proved, or one that the prover leaves open and that no run refutes.
struct Accepted {
  intent::Theorem theorem;  ///< See intent::isOnlyTested.
  std::string obstacle;
  std::vector<std::string> testedOn;
};

using Judgement = std::variant<Accepted, Refutation, intent::Obstacle>;

/// Judges a plan as one that is to become code, in the spec's launch, which must be whole. Throws a BadInput Error at
/// `origin` for a plan that does not fit the launch, and a KernelFault one if the kernel has a fault.
Judgement judge(const Binding& binding, const intent::TilePlan& plan, const Origin& origin, const Checks& checks);

}  // namespace rewarp::port::planner
