#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "cli/launch.h"

namespace rewarp::cli {
namespace {

std::string formatSeconds(double seconds) {
  if (seconds >= 1) return fmt::format("{:.2f} s", seconds);
  return seconds >= 1e-3 ? fmt::format("{:.2f} ms", seconds * 1e3) : fmt::format("{:.1f} us", seconds * 1e6);
}

}  // namespace

int bench(const BenchFlags& flags, Console& console) {
  Launcher launcher(flags, console);
  const auto [report, results] =
      port::benchmark(launcher.binding(), launcher.backend(), {launcher.options(), flags.repeat});
  launcher.record().performance = report;

  std::string text = fmt::format("{}: {} at best, {} median, over {} warm launch{}\n", launcher.binding().kernel().name,
                                 formatSeconds(report.bestSeconds), formatSeconds(report.medianSeconds),
                                 report.launches, report.launches == 1 ? "" : "es");
  text += row("ran on", report.executedOn);
  text += row("launch", launcher.describeLaunch());
  text += row("bandwidth", fmt::format("{:.2f} GB/s, counting {} of tensors", report.gigabytesPerSecond(),
                                       counted(report.bytes, "byte")));
  text += row("results", "not checked; `rewarp run` verifies them");
  return launcher.finish(results.get(), text, port::performanceToJson(launcher.record()));
}

}  // namespace rewarp::cli
