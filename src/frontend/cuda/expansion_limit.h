#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "frontend/cuda/clang_command.h"
#include "support/process.h"

namespace rewarp::frontend {

/// The files that Clang has read so far.
using FilesRead = std::function<std::vector<std::filesystem::path>()>;

/// Runs Clang as `runProcess` does, but kills it and throws `compile_limit` once its memory is out of all proportion to
/// the text that it has read. That ends a macro, a template or an #include that expands without end early, where
/// one limit that also suits the largest libraries would take minutes. $REWARP_COMPILE_GIB takes its place, if set.
ProcessResult runWithinExpansionLimit(const Arguments& command, const FilesRead& filesRead);

}  // namespace rewarp::frontend
