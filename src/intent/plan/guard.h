#pragma once

#include <optional>
#include <span>
#include <string>

#include "intent/plan/shape.h"
#include "intent/plan/theorem.h"

namespace rewarp::intent {

/// None if a launch passes the guard, and otherwise a phrase such as "needs gridDim.x * blockDim.x >= n".
/// A reach is checked against a tensor's size only where the shape has it.
std::optional<std::string> whyNot(const Guard& guard, const TilePlan& plan, const Shape& shape);

/// Such as "gridDim.x * blockDim.x >= n", given `variableNames`.
std::string print(const Guard::Condition& condition, std::span<const std::string> names);

}  // namespace rewarp::intent
