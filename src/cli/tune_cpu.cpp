#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "backend/cpu/tuning.h"
#include "cli/hints.h"
#include "cli/launch.h"
#include "cli/tune.h"
#include "port/tune/search.h"

namespace rewarp::cli {
namespace {

using port::Candidate;

std::string describe(const port::Search& search) {
  const port::TuningReport& report = search.report;
  runtime::Parameters derived;
  for (const runtime::Tunable& tunable : search.tunables) derived[tunable.name] = tunable.derived;
  std::map<Candidate::Status, size_t> counts;
  std::string finalists;
  for (size_t i = 0; i < report.candidates.size(); ++i) {
    const Candidate& candidate = report.candidates[i];
    ++counts[candidate.status];
    if (candidate.status != Candidate::Status::Finalist) continue;
    const port::Timing timing = port::summarize(candidate.seconds);
    finalists += row(std::to_string(i),
                     fmt::format("{} +-{:.1f}%: {}{}", formatSeconds(timing.median), 100 * timing.error / timing.median,
                                 i == 0 ? "derived" : runtime::describe(candidate.parameters),
                                 i == report.verdict->fastest                       ? " (fastest)"
                                 : std::ranges::count(report.verdict->tied, i) != 0 ? " (tied)"
                                                                                    : ""));
  }
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [status, count] : counts) parts.push_back(fmt::format("{} {}", count, nameOf(status)));
  return row("derived", runtime::describe(derived)) +
         row("candidates", fmt::format("{}: {}", report.candidates.size(), fmt::join(parts, ", "))) + finalists;
}

}  // namespace

int tuneCpu(const TuneFlags& flags, Console& console) {
  if (flags.optimization == 0) usageError("code that is not optimised is not tuned", "leave out -O0");
  Launcher launcher(flags, runtime::Substitute::WhenFaster, console);
  const port::Binding& binding = launcher.binding();
  port::VerifyOptions options{launcher.options(), flags.budget, !flags.noEdgeCases};
  options.compile.parameters.emplace();
  const port::Verification baseline = port::verify(binding, launcher.backend(), options);
  console.add(baseline.report.diagnostics);
  launcher.record().verification = baseline.report;
  if (!baseline.report.passed) {
    return launcher.finish(nullptr,
                           binding.kernel().name + ": FAILED with the derived parameters, so nothing is tuned\n",
                           port::verificationToJson(launcher.record()));
  }
  if (baseline.report.level() == "compiles_only") {
    throw Error(
        Failure::Unsupported,
        Diagnostic{.code = "nothing_to_tune",
                   .message = "no result could be compared with the interpreter's, so no candidate can be verified",
                   .suggestedFix = "raise --budget, or choose smaller sizes with --set"});
  }

  port::Search search = port::search(binding, launcher.backend(), options, baseline,
                                     flags.searchSpace == "small" ? port::Space::Small : port::Space::Exhaustive);
  console.add(search.warnings);
  search.report.searchSpace = flags.searchSpace;
  search.report.isKept = search.report.verdict->beatsBaseline;
  const Candidate& best = search.report.candidates[search.report.isKept ? search.report.verdict->fastest : 0];
  cpu::tunedFor(binding.program(), binding.kernelIndex())
      .replace(baseline.results->launch.block, search.tunables, best.parameters);
  launcher.record().tuning = search.report;

  const std::string text =
      fmt::format("{}: {}\n", binding.kernel().name, describeOutcome(search.report)) +
      row("ran on", baseline.report.executedOn) + Launcher::describeArtifact(baseline.report.artifact) +
      row("launch", launcher.describeLaunch()) + describe(search) + addHints(flags, launcher, console);
  return launcher.finish(baseline.results.get(), text, port::tuningToJson(launcher.record()));
}

}  // namespace rewarp::cli
