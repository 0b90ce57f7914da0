#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "intent/plan/plan.h"

namespace rewarp::intent {

/// Every walk of a plan recurses, so this bounds their stacks.
inline constexpr size_t kMaxNodes = 4096;

struct Flaw {
  enum class Part : uint8_t { Parameter, Quotient, Axis, Node, Output };

  std::string message;
  Part part = Part::Node;
  size_t index = 0;  ///< In the plan's list of those.
};

/// The first thing wrong with a plan's types, references, free axes or size. That no element is stored twice depends on
/// the launch, and is left to a proof.
std::optional<Flaw> findFlaw(const TilePlan& plan);

/// Throws that flaw as a BadInput Error, `invalid_plan`.
void validate(const TilePlan& plan);

}  // namespace rewarp::intent
