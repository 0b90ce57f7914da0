#pragma once

#include "backend/portable/shader.h"

namespace rewarp::portable {

/// Makes a parameter of all that a launch supplies, and returns the source of each: the globals that are used, and
/// where a grid may take several dispatches, its extents and the first block. Dynamic shared memory gets its size.
/// `log` is the parameter that a LogWriter has added, if any.
std::vector<Input> bindInputs(ir::Kernel& kernel, const ir::Program& program, ir::Value log, const Target& target,
                              const Variant& variant, bool splitsGrids);

}  // namespace rewarp::portable
