#pragma once

#include "backend/ascendc/project/operator.h"
#include "ir/program.h"
#include "support/dim3.h"

/// Ascend C for the SIMT unit of the Ascend 950. docs/ascend.md describes it.
namespace rewarp::ascendc::simt {

/// The program's one kernel, thread for thread, for any grid of such blocks.
/// Throws an Unsupported Error, at the line, for what the chip cannot run.
Operator generate(const ir::Program& program, Dim3 block, uint32_t dynamicSharedBytes, bool optimize);

}  // namespace rewarp::ascendc::simt
