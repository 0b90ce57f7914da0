#pragma once

#include "backend/ascendc/project/operator.h"
#include "backend/ascendc/vector/refusal.h"
#include "intent/plan/theorem.h"
#include "ir/program.h"

/// Ascend C for the vector and cube cores of Atlas A2 and A3. docs/ascend.md describes it.
namespace rewarp::ascendc::vector {

/// What a theorem says of the program's one kernel, for the launches that pass its guard. It lacks the file
/// that applyLimits adds.
/// Throws an Unsupported Error, at the line, for what those chips cannot run.
Operator generate(const ir::Program& program, intent::Theorem theorem);

/// The operator with no code yet. Makes identifiers of the plan's names.
Operator describe(const ir::Program& program, intent::Theorem& theorem);

ir::Location locate(const ir::Kernel& kernel, const Refusal& refusal);

}  // namespace rewarp::ascendc::vector
