#pragma once

#include <memory>
#include <optional>

#include "backend/substitute/replacement.h"
#include "backend/substitute/theorems.h"

namespace rewarp::substitute {

/// What runs the launches of one shape.
struct Verdict {
  runtime::Substitution report;
  std::optional<intent::Theorem> theorem;
  std::unique_ptr<Replacement> replacement;  ///< Null for the kernel's own code.
  bool isFinal = true;                       ///< Otherwise a greater allowance might change it.
};

/// What reaching a verdict may cost.
struct Allowance {
  runtime::Seconds proof{};
  bool mayCompile = true;
  bool mayMeasure = true;
  bool needsSpeed = true;
};

/// Proves what a launch computes, and finds whether something else computes that faster than `general`. It writes none
/// of the launch's memory. An Error becomes the verdict's reason, since the kernel's own code can still run.
Verdict judge(const Subject& subject, Theorems& theorems, runtime::Pipeline& general, const runtime::Launch& launch,
              const Allowance& allowance);

}  // namespace rewarp::substitute
