#include "cli/explain.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "backend/cpu/emit.h"
#include "backend/cpu/specialization.h"
#include "backend/cpu/tuning.h"
#include "support/diagnostic_text.h"

namespace rewarp::cli {
namespace {

/// From "file:line:column: text", where the file's name may hold colons too.
port::Remark parseRemark(const std::string& text) {
  for (size_t colon = text.find(':'); colon != std::string::npos; colon = text.find(':', colon + 1)) {
    SourceLocation location{text.substr(0, colon)};
    std::istringstream rest(text.substr(colon + 1));
    if (rest >> location.line && rest.get() == ':' && rest >> location.column && rest.get() == ':' &&
        rest.get() == ' ') {
      return {location, text.substr(colon + 1 + rest.tellg())};
    }
  }
  return {.text = text};
}

}  // namespace

std::vector<port::Remark> explain(const port::Workload& workload, const runtime::CompileOptions& options,
                                  const runtime::Parameters& parameters) {
  const port::Binding& binding = workload.binding;
  const bool merge = options.optimize && cpu::gainsFromMerging(binding.kernel());
  const cpu::Settings settings = cpu::settingsFrom(parameters);
  std::istringstream lines(
      cpu::emitCode(binding.program(), binding.kernelIndex(),
                    {.variant = cpu::variantFor(binding.kernel(), workload.launch, merge ? settings.mergedBlocks : 1),
                     .optimize = options.optimize,
                     .output = cpu::OutputKind::Remarks,
                     .gang = settings.gang}));
  std::vector<port::Remark> remarks;
  for (std::string line; std::getline(lines, line);) remarks.push_back(parseRemark(line));
  return remarks;
}

std::string printRemarks(std::span<const port::Remark> remarks) {
  std::string text;
  const SourceLocation* last = nullptr;
  for (const auto& [location, remark] : remarks) {
    const std::string line = sourceLine(location).value_or("");
    const bool startsFile = last == nullptr || last->file != location.file;
    if (startsFile && !location.file.empty()) text += location.file + ":\n";
    if (location.line != 0 && (startsFile || last->line != location.line)) {
      text += fmt::format("{:5} | {}\n", location.line, line);
    }
    text += fmt::format("      | {}^ {}\n", blanksUnder(line.substr(0, std::max(location.column, 1U) - 1)), remark);
    last = &location;
  }
  return text;
}

}  // namespace rewarp::cli
