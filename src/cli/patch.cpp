#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <optional>
#include <span>

#include "cli/commands.h"
#include "port/harness/harness.h"
#include "port/session/retention.h"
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

/// Where the command's record goes: the folder that was named, a session, or a scratch folder.
class RecordFolder {
 public:
  RecordFolder(const RecordFlags& flags, Console& console) : path_(flags.out) {
    if (!path_.empty()) return;
    if (!flags.noSession) startSession(flags, console);
    if (path_.empty()) path_ = scratch_.emplace().path();
  }
  RecordFolder(const RecordFolder&) = delete;
  RecordFolder& operator=(const RecordFolder&) = delete;

  /// A session goes again if it is still empty, as when the command does not start.
  ~RecordFolder() {
    std::error_code notEmpty;
    if (retention_) fs::remove(path_, notEmpty);
  }

  const fs::path& path() const { return path_; }
  bool isKept() const { return !scratch_; }

  void finish() const {
    if (!retention_) return;
    port::sealRecord(path_);
    port::pruneRecords(path_, *retention_);
  }

 private:
  void startSession(const RecordFlags& flags, Console& console) {
    const port::Retention retention = port::Retention::fromEnvironment();
    const fs::path session = port::nameSession(fs::path(flags.rootOrDefault()));
    try {
      port::createRecordFolder(session);
    } catch (const Error& error) {
      if (!flags.sessionRoot.empty()) throw;
      return console.add(port::sessionNotSaved(error));
    }
    path_ = session;
    retention_ = retention;
  }

  fs::path path_;
  std::optional<TemporaryDirectory> scratch_;
  std::optional<port::Retention> retention_;  ///< Only for a session.
};

}  // namespace

int patch(const PatchFlags& flags, Console& console) {
  if (flags.command.empty()) usageError("no command is given to patch", "try `rewarp patch python train.py`");
  const RecordFolder record(flags.record, console);
  const fs::path& folder = record.path();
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
  // Saved launches were asked for, and only another run of the model gives them back.
  if (!flags.verify) record.finish();
  const bool differs = countOf(report, Verdict::Differs) != 0;
  const int status =
      console.finish("", body, report.status == 0 && differs ? static_cast<int>(Failure::KernelFault) : report.status);
  console.printAside(summarize(report) + row("report", record.isKept() ? saved.string() : ""));
  return status;
}

}  // namespace rewarp::cli
