#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/diagnostic.h"

namespace rewarp {

/// A list, errors first, of {severity, code, message, file, line, column, suggested_fix, label, related}.
/// What is unknown is null.
nlohmann::ordered_json diagnosticsToJson(std::span<const Diagnostic> diagnostics);

/// Indented text that ends in a newline. Bytes that are not UTF-8 become U+FFFD.
std::string dumpJson(const nlohmann::ordered_json& value);

/// The text of `{"diagnostics": [...]}`, which is how the compiler reports a failure to its parent.
std::string printDiagnosticsJson(std::span<const Diagnostic> diagnostics);

/// Reads that back. None if `text` is anything else.
std::optional<std::vector<Diagnostic>> parseDiagnosticsJson(std::string_view text);

}  // namespace rewarp
