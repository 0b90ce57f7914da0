#pragma once

#include <optional>
#include <string>
#include <vector>

#include "intent/plan/plan.h"

/// A specialised plan as a person would write it down. Unlike the text form, it leaves out types and conversions.
namespace rewarp::intent {

/// The axes along which an access moves, in order of decreasing stride.
std::vector<AxisId> axesByStride(const TilePlan& plan, const TilePlan::Access& access);

/// Whether an access is an array of those axes: it starts at the tensor's address, and meets no element twice.
bool isArray(const TilePlan& plan, const TilePlan::Access& access);

/// "x[r, c]" for an array, with ":" for the axis `whole`. Otherwise such as "x[2 * i + 1]".
std::string notate(const TilePlan& plan, const TilePlan::Access& access, std::optional<AxisId> whole = std::nullopt);

/// Such as "sum(k, a[r, k] * b[k, c]) + 1", in parentheses if it binds less tightly than `precedence`.
std::string notate(const TilePlan& plan, NodeId id, int precedence = 0);

}  // namespace rewarp::intent
