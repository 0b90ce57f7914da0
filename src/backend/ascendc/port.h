#pragma once

#include "backend/ascendc/project/case.h"
#include "backend/ascendc/project/operator.h"
#include "intent/plan/shape.h"
#include "intent/plan/theorem.h"
#include "ir/program.h"

namespace rewarp::ascendc {

intent::Shape shapeOf(const ir::Kernel& kernel, const Case& launch);

/// A theorem of the program's one kernel whose guard this launch passes, or why there is none.
intent::Recognition proveLaunch(const ir::Program& program, const Case& launch);

/// The program's one kernel as an operator that takes this launch: from a proof for dav-2201, and thread for thread for
/// dav-3510. Throws an Unsupported Error, with the line and what would work.
Operator portKernel(const ir::Program& program, const Case& launch, std::string_view architecture, bool optimize);

}  // namespace rewarp::ascendc
