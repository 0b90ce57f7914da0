#pragma once

#include <variant>

#include "port/equiv/trial.h"

namespace rewarp::port {

/// Throws a BadInput Error, at `origin`, if the plan's parameters are not the kernel's.
void requireParameters(const intent::TilePlan& plan, const ir::Kernel& kernel, const intent::Shape& shape,
                       const Origin& origin);

/// The tensors as a plan leaves them. Throws a BadInput Error if it reaches outside one.
Tensors evaluate(const intent::TilePlan& plan, const Workload& input);

/// Checks a user's plan against the spec's launch. A refutation has been run on both the kernel and the plan.
/// It starts with `requireParameters`.
std::variant<intent::Recognition, Refutation> checkPlan(const Binding& binding, const intent::TilePlan& plan,
                                                        const Origin& origin, const intent::Budget& budget);

}  // namespace rewarp::port
