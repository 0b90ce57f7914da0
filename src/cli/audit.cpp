#include <fmt/format.h>

#include <array>
#include <map>
#include <nlohmann/json.hpp>

#include "api/program.h"
#include "backend/ptx/emit.h"
#include "cli/ptx.h"
#include "support/diagnostic_text.h"

namespace rewarp::cli {
namespace {

constexpr const char* kPatterns[] = {"vector_load", "vector_store", "predication",
                                     "async_copy",  "tensor_core",  "load_scheduling"};

using Findings = std::vector<PtxFinding>;

std::pair<size_t, size_t> tally(const Findings& findings, std::string_view pattern) {
  size_t applied = 0, blocked = 0;
  for (const PtxFinding& finding : findings) {
    if (finding.pattern == pattern) (finding.isApplied ? applied : blocked) += finding.count;
  }
  return {applied, blocked};
}

std::string printLines(const PtxAudit& audit) {
  // By line and pattern: what is found before, and after.
  std::map<std::pair<std::string, uint32_t>, std::map<std::string, std::array<std::vector<std::string>, 2>>> lines;
  for (const size_t stage : {0, 1}) {
    for (const PtxFinding& finding : stage == 0 ? audit.before : audit.after) {
      lines[{finding.location.file, finding.location.line}][finding.pattern][stage].push_back(
          fmt::format("{}: {}{}", finding.isApplied ? "applied" : "blocked", finding.detail,
                      finding.count == 1 ? "" : fmt::format(" ({} times)", finding.count)));
    }
  }
  std::string text, file;
  for (const auto& [place, patterns] : lines) {
    if (std::exchange(file, place.first) != place.first) text += file + ":\n";
    text += fmt::format("{:5} | {}\n", place.second, sourceLine({file, place.second}).value_or(""));
    for (const auto& [pattern, stages] : patterns) {
      std::string_view label = pattern;
      const auto add = [&](const char* stage, const std::vector<std::string>& outcomes) {
        for (const std::string& outcome : outcomes.empty() ? std::vector<std::string>{"not present"} : outcomes) {
          text += fmt::format("      | {:16} {:7} {}\n", std::exchange(label, ""), stage, outcome);
        }
      };
      if (stages[0] != stages[1]) add("before", stages[0]);
      add(stages[0] == stages[1] ? "both" : "after", stages[1]);
    }
  }
  return text;
}

std::string printSummary(const PtxAudit& audit) {
  std::string text = fmt::format("{:16} {:26} {}\n", "pattern", "before optimisation", "after");
  for (const char* pattern : kPatterns) {
    const auto cell = [&](const Findings& findings) {
      const auto [applied, blocked] = tally(findings, pattern);
      return applied + blocked == 0 ? "not present" : fmt::format("{} applied, {} blocked", applied, blocked);
    };
    text += fmt::format("{:16} {:26} {}\n", pattern, cell(audit.before), cell(audit.after));
  }
  return text;
}

port::Json toJson(const Findings& findings) {
  port::Json summary, list = port::Json::array();
  for (const char* pattern : kPatterns) {
    const auto [applied, blocked] = tally(findings, pattern);
    summary[pattern] = {{"applied", applied}, {"blocked", blocked}};
  }
  for (const auto& [pattern, location, isApplied, detail, instruction, bytes, count] : findings) {
    list.push_back({{"pattern", pattern},
                    {"status", isApplied ? "applied" : "blocked"},
                    {"file", location.file.empty() ? port::Json() : port::Json(location.file)},
                    {"line", location.line == 0 ? port::Json() : port::Json(location.line)},
                    {"detail", detail},
                    {"instruction", instruction.empty() ? port::Json() : port::Json(instruction)},
                    {"bytes", bytes == 0 ? port::Json() : port::Json(bytes)},
                    {"count", count}});
  }
  return {{"summary", summary}, {"findings", list}};
}

}  // namespace

int audit(const AuditFlags& flags, Console& console) {
  const PtxSubject subject = readForPtx(flags.source, flags.ptx, true, console);
  const ir::Program& program = api::irOf(subject.program);
  subject.requireRoom();
  console.progress("auditing");
  const PtxAudit found = nvptx::audit(program, subject.options, subject.shape);

  const std::string& name = program.kernels[0].name;
  const std::string lines = printLines(found);
  const std::string text =
      fmt::format("{} for {}, where {}\n\n{}{}{}", name, subject.options.arch, fmt::join(found.assumptions, "; "),
                  lines, lines.empty() ? "" : "\n", printSummary(found));
  return console.finish(text, {{"entry", name},
                               {"arch", subject.options.arch},
                               {"assumptions", found.assumptions},
                               {"before", toJson(found.before)},
                               {"after", toJson(found.after)}});
}

}  // namespace rewarp::cli
