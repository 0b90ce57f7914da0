#pragma once

#include "backend/ascendc/project/case.h"
#include "backend/ascendc/project/operator.h"
#include "ir/program.h"

namespace rewarp::tilelang {

/// The program's one kernel as an operator that takes this launch. Its source is a Python file for the CPU target.
/// Throws an Unsupported Error, with the line and what would work.
ascendc::Operator portToCpu(const ir::Program& program, const ascendc::Case& launch);

/// The same, and for each Ascend dialect either a file, NAME_950.py or NAME_a2.py, or a further caveat that says why
/// not.
ascendc::Operator portToAll(const ir::Program& program, const ascendc::Case& launch);

}  // namespace rewarp::tilelang
