#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "support/diagnostic.h"

namespace rewarp {

std::string_view nameOf(Severity severity);

/// None if the file cannot be read, or has no such line.
std::optional<std::string> sourceLine(const SourceLocation& location);

/// Blanks as wide as `text`: a tab stays a tab, and a UTF-8 sequence takes one place.
std::string blanksUnder(std::string_view text);

/// As Clang prints them: location, message, source line and caret, then the fix. Each ends in a newline.
/// Source lines are read from their files, and left out where that fails. `color` adds a terminal's escape codes.
std::string renderDiagnostics(std::span<const Diagnostic> diagnostics, bool color = false);

}  // namespace rewarp
