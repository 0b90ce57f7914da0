#pragma once

#include <span>
#include <string>
#include <string_view>

#include "support/diagnostic.h"

namespace rewarp {

std::string_view nameOf(Severity severity);

/// As Clang prints them: location, message, source line and caret, then the fix. Each ends in a newline.
/// Source lines are read from their files, and left out where that fails. `color` adds a terminal's escape codes.
std::string renderDiagnostics(std::span<const Diagnostic> diagnostics, bool color = false);

}  // namespace rewarp
