#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "cli/explain.h"
#include "cli/launch.h"

namespace rewarp::cli {
namespace {

std::string describeBandwidth(const port::PerformanceReport& report) {
  const double rate = report.gigabytesPerSecond();
  const std::string share =
      report.limits ? fmt::format(" ({:.0f}% of a copy)", 100 * rate / report.limits->copyGigabytes) : "";
  return fmt::format("{:.2f} GB/s{}, counting {} of tensors", rate, share, counted(report.bytes, "byte"));
}

std::string describeArithmetic(const port::PerformanceReport& report) {
  const port::FloatCount& count = report.floats;
  if (!count.operations) return "not counted: " + count.obstacle;
  if (*count.operations == 0 && !count.isEstimate) return "no floating-point operations";
  const double rate = *report.gigaflops();
  const std::string share =
      report.limits ? fmt::format(" ({:.0f}% of the peak)", 100 * rate / report.limits->gigaflops) : "";
  const std::string basis = count.isEstimate ? fmt::format("an estimate of {:.3g} operations from {}",
                                                           *count.operations, counted(count.blocksCounted, "block"))
                                             : counted(static_cast<uint64_t>(*count.operations), "operation");
  return fmt::format("{:.2f} GFLOP/s{}, counting {}", rate, share, basis);
}

std::string describeLimits(const cpu::Limits& limits) {
  return fmt::format("{:.0f} GFLOP/s with {}, {:.1f} GB/s reading and {:.1f} GB/s copying, measured {} on {}",
                     limits.gigaflops, limits.instructions, limits.readGigabytes, limits.copyGigabytes,
                     limits.cacheHit ? "earlier" : "now", counted(limits.threads, "thread"));
}

}  // namespace

int bench(const BenchFlags& flags, Console& console) {
  if (flags.backend == "ascendc") {
    usageError("the ascendc back end starts a process for each launch, so its time says nothing of the kernel",
               "write the project with `rewarp run --out DIR`, and profile its run-case with `msprof op`");
  }
  if (flags.isTileLang()) {
    usageError("the tilelang back end passes each launch to Python in files, so its time says nothing of the kernel",
               "write the program with `rewarp run --out DIR`, and time its `launch`");
  }
  // --explain is about the kernel's own code.
  Launcher launcher(flags, flags.explain ? runtime::Substitute::Never : runtime::Substitute::WhenFaster, console);
  const bool isCpu = launcher.backend().name() == "cpu";
  if (!isCpu && (flags.explain || flags.remeasure)) {
    usageError(fmt::format("{} is for the cpu back end", flags.explain ? "--explain" : "--remeasure"),
               "leave out --backend");
  }
  auto [report, results] = port::benchmark(launcher.binding(), launcher.backend(), {launcher.options(), flags.repeat});
  if (isCpu) {
    console.progress("measuring this machine");
    report.limits = flags.remeasure ? cpu::measureLimits() : cpu::knownLimits();
  }
  if (flags.explain) report.remarks = explain(*results, launcher.options().compile, report.artifact.parameters);
  launcher.record().performance = report;

  std::string text = flags.explain ? printRemarks(*report.remarks) + "\n" : "";
  text += fmt::format("{}: {} at best, {} median, over {} warm launch{}\n", launcher.binding().kernel().name,
                      formatSeconds(report.bestSeconds), formatSeconds(report.medianSeconds), report.launches,
                      report.launches == 1 ? "" : "es");
  text += row("ran on", report.executedOn);
  text += Launcher::describeArtifact(report.artifact);
  text += row("launch", launcher.describeLaunch());
  text += row("bandwidth", describeBandwidth(report));
  text += row("arithmetic", describeArithmetic(report));
  if (report.limits) text += row("limits", describeLimits(*report.limits));
  text += row("results", "not checked; `rewarp run` verifies them");
  return launcher.finish(results.get(), text, port::performanceToJson(launcher.record()));
}

}  // namespace rewarp::cli
