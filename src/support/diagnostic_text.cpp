#include "support/diagnostic_text.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <sstream>

#include "support/diagnostic_json.h"
#include "support/files.h"

namespace rewarp {
namespace {

constexpr std::string_view kBold = "1";
constexpr std::string_view kGreen = "1;32";
constexpr std::string_view kSeverityColors[] = {"1;31", "1;35", "1;36"};

std::string prefixOf(const SourceLocation& location) {
  std::string prefix = location.file.empty() ? "rewarp" : location.file;
  if (location.line != 0) prefix += fmt::format(":{}", location.line);
  if (location.line != 0 && location.column != 0) prefix += fmt::format(":{}", location.column);
  return prefix + ':';
}

class Renderer {
 public:
  explicit Renderer(bool color) : color_(color) {}

  std::string render(const Diagnostic& diagnostic) const {
    std::string text = heading(diagnostic.location, diagnostic.severity, diagnostic.message);
    text += diagnostic.code.empty() ? "\n" : fmt::format(" [{}]\n", diagnostic.code);
    text += excerpt(diagnostic.location, diagnostic.label);
    for (const auto& [location, label] : diagnostic.related) {
      const std::string inPlace = location.file == diagnostic.location.file ? excerpt(location, label) : "";
      text += inPlace.empty() ? heading(location, Severity::Note, label) + '\n' + excerpt(location, "") : inPlace;
    }
    if (!diagnostic.suggestedFix.empty()) text += fmt::format("{} {}\n", paint(kBold, "fix:"), diagnostic.suggestedFix);
    return text;
  }

 private:
  std::string paint(std::string_view style, std::string_view text) const {
    return color_ ? fmt::format("\033[{}m{}\033[0m", style, text) : std::string(text);
  }

  std::string heading(const SourceLocation& location, Severity severity, std::string_view message) const {
    return fmt::format("{} {} {}", paint(kBold, prefixOf(location)),
                       paint(kSeverityColors[static_cast<size_t>(severity)], fmt::format("{}:", nameOf(severity))),
                       paint(kBold, message));
  }

  std::string excerpt(const SourceLocation& location, const std::string& label) const {
    const std::optional<std::string> line = sourceLine(location);
    if (!line) return "";
    const std::string number = fmt::format("{:5}", location.line);
    std::string text = fmt::format("{} | {}\n", number, *line);
    if (location.column == 0 && label.empty()) return text;
    const size_t caret = location.column != 0 ? location.column - 1 : line->find_first_not_of(" \t");
    return text + fmt::format("{} | {}{}\n", blanksUnder(number), blanksUnder(line->substr(0, caret)),
                              paint(kGreen, label.empty() ? "^" : "^ " + label));
  }

  bool color_;
};

}  // namespace

std::string_view nameOf(Severity severity) {
  constexpr std::string_view kNames[] = {"error", "warning", "note"};
  return kNames[static_cast<size_t>(severity)];
}

std::optional<std::string> sourceLine(const SourceLocation& location) {
  std::error_code ignored;
  if (location.line == 0 || !std::filesystem::is_regular_file(location.file, ignored)) return std::nullopt;
  try {
    std::istringstream lines(readTextFile(location.file));
    std::string line;
    for (uint32_t i = 0; i < location.line; ++i) {
      if (!std::getline(lines, line)) return std::nullopt;
    }
    return line;
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::string blanksUnder(std::string_view text) {
  std::string blanks;
  for (const char byte : text) {
    if ((byte & 0xc0) != 0x80) blanks += byte == '\t' ? '\t' : ' ';
  }
  return blanks;
}

std::string renderDiagnostics(std::span<const Diagnostic> diagnostics, bool color) {
  std::string text;
  for (const Diagnostic& diagnostic : diagnostics) text += Renderer(color).render(diagnostic);
  // A line of a source may be in any encoding. This replaces what is not UTF-8, as in a report.
  return nlohmann::json::parse(dumpJson(text)).get<std::string>();
}

}  // namespace rewarp
