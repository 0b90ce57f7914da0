#include "cli/tune.h"

#include <fmt/format.h>

#include "backend/catalog/catalog.h"

namespace rewarp::cli {

std::string describeOutcome(const port::TuningReport& report) {
  if (!report.verdict) return "no candidate was timed, so there are only estimates, and no winner";
  const port::Verdict& verdict = *report.verdict;
  const auto medianOf = [&](size_t index) { return port::summarize(report.candidates[index].seconds).median; };
  const std::string noise = fmt::format("a difference counts from {:.1f}%", 100 * verdict.noise);
  if (verdict.beatsBaseline) {
    return fmt::format("candidate {} is {:.2f} times as fast as the derived parameters{}, and is kept; {}",
                       verdict.fastest, medianOf(0) / medianOf(verdict.fastest),
                       verdict.tied.empty() ? "" : fmt::format(", ties with {}", fmt::join(verdict.tied, ", ")), noise);
  }
  return fmt::format(
      "{}; {}",
      report.outcome() == "tie" ? "a tie, so the derived parameters stay" : "the derived parameters are the fastest",
      noise);
}

int tune(const TuneFlags& flags, Console& console) {
  if (flags.isAscendPort() || flags.profile != ProfileFlags()) return tuneAscend(flags, console);
  if (flags.backend == "cpu") return tuneCpu(flags, console);
  throw Error(Failure::Unsupported,
              Diagnostic{.code = "nothing_to_tune",
                         .message = "the " + std::string(catalog::find(flags.backend).name()) +
                                    " back end has no parameters to tune",
                         .suggestedFix = "use --backend cpu or ascendc; a GPU runs the launch that the spec gives, so "
                                         "compare block sizes there with `rewarp bench --set`"});
}

}  // namespace rewarp::cli
