#pragma once

#include <vector>

#include "support/diagnostic.h"
#include "support/process.h"

namespace rewarp::frontend {

/// What a run of Clang found wrong: nothing if it succeeded, and otherwise at least one error.
/// Throws an Unsupported Error if the cause is one of NVIDIA's libraries.
std::vector<Diagnostic> errorsOf(const ProcessResult& clang);

}  // namespace rewarp::frontend
