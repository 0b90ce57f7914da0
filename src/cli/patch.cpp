#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <optional>
#include <span>

#include "cli/commands.h"
#include "port/harness/harness.h"
#include "runtime/substitution.h"
#include "support/files.h"

namespace rewarp::cli {
namespace {

namespace fs = std::filesystem;
using Verdict = port::LaunchCheck::Verdict;

constexpr size_t kListedKernels = 10;
constexpr size_t kNameWidth = 90;

std::string describeLaunches(const port::HarnessReport& report) {
  if (report.kernels.empty()) return "rewarp: no CUDA kernel was launched\n";
  std::string text = fmt::format("rewarp: {} launch{} of {} on the {} back end\n", report.launches(),
                                 report.launches() == 1 ? "" : "es", counted(report.kernels.size(), "kernel"),
                                 report.kernels.front().backend);
  const size_t listed = std::min(report.kernels.size(), kListedKernels);
  for (const runtime::KernelUse& kernel : std::span(report.kernels).first(listed)) {
    const std::string name = kernel.name.size() > kNameWidth ? kernel.name.substr(0, kNameWidth) + "..." : kernel.name;
    text += row("kernel",
                fmt::format("{:>9.2f} ms {:>6} x {}", std::chrono::duration<double, std::milli>(kernel.time).count(),
                            kernel.launches, name));
    if (kernel.substituted != 0) {
      text += row("substitute", fmt::format("{} x {}", kernel.substituted, describe(kernel.substitution)));
    }
  }
  if (listed < report.kernels.size()) text += row("", fmt::format("and {} more", report.kernels.size() - listed));
  return text;
}

size_t countOf(const port::HarnessReport& report, Verdict verdict) {
  return std::ranges::count(report.checks, verdict, &port::LaunchCheck::verdict);
}

std::string describeChecks(const port::HarnessReport& report) {
  if (report.checks.empty()) return "";
  std::string text =
      row("verified", fmt::format("the first launches of {} of {}, against the interpreter",
                                  countOf(report, Verdict::Verified), counted(report.checks.size(), "kernel")));
  for (const port::LaunchCheck& check : report.checks) {
    if (check.verdict != Verdict::Verified) text += row("", fmt::format("{}: {}", nameOf(check.verdict), check.kernel));
  }
  return text;
}

std::string summarize(const port::HarnessReport& report) {
  std::string text = describeLaunches(report) + describeChecks(report);
  for (const port::CapturedExtension& extension : report.extensions) {
    text += row("extension", fmt::format("{}: {}", extension.name, report.statusOf(extension)));
  }
  for (const port::BlackBox& box : report.blackBoxes) text += row("black box", box.path + ": " + box.reason);
  return text;
}

}  // namespace

int patch(const PatchFlags& flags, Console& console) {
  if (flags.command.empty()) usageError("no command is given to patch", "try `rewarp patch python train.py`");
  std::optional<TemporaryDirectory> scratch;
  const fs::path folder = !flags.record.out.empty() ? fs::path(flags.record.out)
                          : flags.record.noSession  ? scratch.emplace().path()
                                                    : port::nameSession(flags.record.rootOrDefault());
  const port::PatchMode mode = flags.captureOnly       ? port::PatchMode::CaptureOnly
                               : flags.executeOriginal ? port::PatchMode::ExecuteOriginal
                                                       : port::PatchMode::Port;
  const port::HarnessReport report =
      port::runHarness({.command = flags.command,
                        .mode = mode,
                        .folder = folder,
                        .cacheRoot = flags.cacheRoot,
                        .outputToErrors = console.isJson(),
                        .verify = flags.verify,
                        .substitute = !flags.noSubstitute,
                        .progress = [&](std::string_view activity) { console.progress(activity); }});
  for (const port::LaunchCheck& check : report.checks) console.add(check.diagnostics);

  const port::Json body = port::toJson(report);
  const fs::path saved = folder / "model_harness_report.json";
  createDirectories(folder);
  writeFile(saved, port::printDocument(body, console.diagnostics()));
  const bool differs = countOf(report, Verdict::Differs) != 0;
  const int status =
      console.finish("", body, report.status == 0 && differs ? static_cast<int>(Failure::KernelFault) : report.status);
  console.printAside(summarize(report) + row("report", scratch ? "" : saved.string()));
  return status;
}

}  // namespace rewarp::cli
