#pragma once

#include "backend/ascendc/project/case.h"
#include "backend/ascendc/project/operator.h"
#include "ir/program.h"

namespace rewarp::ascendc {

/// The program's one kernel as an operator that takes this launch: from a proof for dav-2201, and thread for thread for
/// dav-3510. Throws an Unsupported Error, with the line and what would work.
Operator portKernel(const ir::Program& program, const Case& launch, std::string_view architecture, bool optimize);

}  // namespace rewarp::ascendc
