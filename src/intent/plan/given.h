#pragma once

#include <optional>
#include <string>

#include "intent/plan/shape.h"
#include "intent/plan/theorem.h"

/// What a plan needs that comes from a person or a model, and is to become code.
namespace rewarp::intent {

/// Why a well-formed plan is unfit for a launch, whatever it computes: an index may leave its tensor, or a fold is too
/// long to check. Generated code may load at any point of an access's axes, even where a fold has ended.
std::optional<std::string> findExcess(const TilePlan& plan, const Shape& shape);

/// About how many ops a plan without excess takes in this launch.
double countOperations(const TilePlan& plan, const Shape& shape);

/// Adds to the guard whatever the plan touches and the kernel does not. The plan must have no excess.
Theorem withOwnReaches(Theorem theorem, const Shape& shape);

/// The same plan with axes named by rewarp, so that no name of its author's reaches generated code.
TilePlan withPlainAxes(TilePlan plan);

/// Takes the place of a theorem for a plan that runs have not refuted. Its guard admits this launch alone.
Theorem assumeTested(TilePlan plan, const Shape& shape);

/// Whether it comes from `assumeTested`. Nothing then bounds the chance that it is false.
inline bool isOnlyTested(const Theorem& theorem) { return theorem.errorProbability >= 1; }

}  // namespace rewarp::intent
