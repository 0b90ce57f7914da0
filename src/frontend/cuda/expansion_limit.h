#pragma once

#include "frontend/cuda/clang_command.h"
#include "support/process.h"

namespace rewarp::frontend {

/// Runs Clang as `runProcess` does. If it grows large, its preprocessor also runs alone, which takes little memory for
/// any real source. If that grows large too, a macro or an #include expands without end: both are killed, and
/// `compile_limit` is thrown. `action` is what follows `command` and cannot go with preprocessing.
ProcessResult runWithinExpansionLimit(const Arguments& command, const Arguments& action = {});

}  // namespace rewarp::frontend
