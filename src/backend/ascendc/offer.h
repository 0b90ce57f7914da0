#pragma once

#include <chrono>
#include <optional>

#include "intent/plan/shape.h"
#include "intent/plan/theorem.h"

namespace rewarp::ascendc {

/// From now on this process and its forked children port their one kernel by this theorem, and propose no plan.
void offer(intent::Theorem theorem);

/// The offered theorem where its guard admits the launch, and otherwise a new proof of its plan. None without an offer.
std::optional<intent::Recognition> proveOffered(const ir::Kernel& kernel, intent::Shape shape,
                                                std::chrono::seconds time);

}  // namespace rewarp::ascendc
