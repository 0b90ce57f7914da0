#pragma once

#include "intent/plan/shape.h"
#include "ir/program.h"
#include "rewarp/ptx.h"

/// rewarp/ptx.h, for callers that have bound a launch themselves. Each takes a program with one kernel, and `shape` in
/// place of the options' launch.
namespace rewarp::nvptx {

PtxModule emit(const ir::Program& program, const PtxOptions& options, const std::optional<intent::Shape>& shape);
PtxAudit audit(const ir::Program& program, const PtxOptions& options, const std::optional<intent::Shape>& shape);

}  // namespace rewarp::nvptx
