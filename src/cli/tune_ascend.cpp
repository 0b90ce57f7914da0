#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <set>

#include "backend/ascendc/backend.h"
#include "backend/ascendc/tiling.h"
#include "cli/ascend.h"
#include "cli/hints.h"
#include "cli/profiling.h"
#include "support/files.h"
#include "support/hash.h"

namespace rewarp::cli {
namespace {

namespace fs = std::filesystem;
using ascendc::Operator;
using port::Candidate;
using Status = Candidate::Status;

/// The children that build and run an operator inherit it.
void useLimits(const runtime::Parameters& limits) {
  setenv("REWARP_NPU_TILING", ascendc::printLimits(limits).c_str(), 1);
}

void addEstimates(Candidate& candidate, const Operator& op) {
  candidate.parameters = ascendc::parametersOf(op);
  Hasher files;
  files.add(op.source);
  for (const auto& [name, text] : op.files) files.add(text);
  candidate.artifactHash = files.digest();
  for (const Operator::Kernel& kernel : op.kernels) {
    const Operator::Use& use = kernel.use;
    runtime::Parameters& estimates = candidate.estimates[kernel.name] = {{"blocks", use.blocks}};
    if (kernel.isCube) continue;
    estimates.insert(
        {{"tile", use.tile}, {"piece", use.step}, {"tiles", use.heldTiles}, {"buffer_bytes", use.bufferBytes}});
    candidate.bufferBytes = std::max<uint64_t>(candidate.bufferBytes.value_or(0), use.bufferBytes);
  }
}

/// Generates each candidate, verifies it, and writes its project.
class Search {
 public:
  Search(const TuneFlags& flags, Launcher& launcher, fs::path projects, Console& console)
      : flags_(flags), launcher_(launcher), projects_(std::move(projects)), console_(console) {}

  /// The first has no limits, and whatever goes wrong with it is the command's failure.
  void add(const runtime::Parameters& limits) {
    const bool isBaseline = candidates.empty();
    console_.progress(fmt::format("candidate {}: {}", candidates.size(), ascendc::printLimits(limits)));
    useLimits(limits);
    Candidate candidate{.parameters = limits};
    Operator& op = operators.emplace_back();
    try {
      op = portToAscend(flags_, launcher_).first;
      addEstimates(candidate, op);
      if (const auto twin = std::ranges::find(candidates, candidate.estimates, &Candidate::estimates);
          twin != candidates.end()) {
        candidate.status = Status::Duplicate;
        candidate.detail = fmt::format("it is tiled as candidate {} is", twin - candidates.begin());
      } else {
        check(candidate, isBaseline);
      }
    } catch (const Error& error) {
      if (isBaseline || error.failure() == Failure::Internal || error.failure() == Failure::BadInput) throw;
      candidate.status = error.failure() == Failure::KernelFault ? Status::Failed : Status::Refused;
      candidate.detail = error.what();
    }
    candidates.push_back(std::move(candidate));
  }

  std::vector<Candidate> candidates;
  std::vector<Operator> operators;
  std::unique_ptr<port::Workload> results;  ///< The baseline's.

 private:
  void check(Candidate& candidate, bool isBaseline) {
    const bool runs = flags_.target != "scaffold";
    port::VerificationReport report = runs ? verify(isBaseline) : reportOfScaffold(launcher_);
    if (isBaseline) launcher_.record().verification = report;
    if (runs && !report.passed) {
      const auto error = std::ranges::find(report.diagnostics, Severity::Error, &Diagnostic::severity);
      candidate.status = Status::Failed;
      if (error != report.diagnostics.end()) candidate.detail = error->message;
      return;
    }
    const bool isCompared = runs && report.level() != "compiles_only";
    candidate.status = isCompared ? Status::Estimated : Status::Unverified;
    candidate.detail = isCompared ? "verified on " + report.executedOn
                       : runs     ? "it ran, but no result could be compared"
                                  : "written, and neither compiled nor run";

    // Every candidate has the baseline's warnings.
    Console quiet(true, false);
    RunFlags flags = flags_;
    flags.record.out = candidate.project = projects_.empty() ? "" : projects_ / std::to_string(candidates.size());
    finishAscendPort(flags, launcher_, runs ? &report : nullptr, isBaseline ? console_ : quiet);
    if (projects_.empty()) return;
    port::Record record = launcher_.record();
    record.diagnostics = report.diagnostics;
    record.verification = std::move(report);
    port::saveProject(record, candidate.project);
  }

  port::VerificationReport verify(bool isBaseline) {
    port::VerifyOptions options{launcher_.options(), flags_.budget, !flags_.noEdgeCases};
    if (!isBaseline) options.print = [](std::string_view) {};
    options.departures = [&] { return departuresOfAscendPort(flags_, launcher_); };
    port::Verification verification = port::verify(launcher_.binding(), launcher_.backend(), options);
    verification.report.ranOnNpu = ascendc::runsOnNpu();
    if (isBaseline) {
      console_.add(verification.report.diagnostics);
      results = std::move(verification.results);
    }
    return std::move(verification.report);
  }

  const TuneFlags& flags_;
  Launcher& launcher_;
  const fs::path projects_;
  Console& console_;
};

std::string describe(const port::Record& record) {
  const port::TuningReport& report = *record.tuning;
  std::string text = fmt::format("{}: {}\n", record.contract.entry, describeOutcome(report));
  for (size_t i = 0; i < report.candidates.size(); ++i) {
    const Candidate& candidate = report.candidates[i];
    std::vector<std::string> facts{candidate.parameters.empty() ? "as CUDA launches it"
                                                                : runtime::describe(candidate.parameters)};
    if (candidate.bufferBytes) facts.push_back(fmt::format("{} bytes of buffer", *candidate.bufferBytes));
    if (!candidate.seconds.empty()) {
      facts.push_back(fmt::format("{:.2f} us", 1e6 * port::summarize(candidate.seconds).median));
    } else {
      facts.push_back(candidate.status == Status::Estimated ? "verified" : candidate.detail);
    }
    text += row(i == 0 ? "0, derived" : std::to_string(i), fmt::format("{}", fmt::join(facts, "; ")));
  }
  text += row("ran on", record.verification->executedOn) + row("estimates", report.estimateBasis);
  if (record.profile->profiles.empty()) return text;
  const port::Profile& first = record.profile->profiles.front();
  if (!first.candidate) {
    text += row("command", fmt::format("{:.2f} us, the median of {}; without {{project}} it stands for no candidate",
                                       1e6 * port::summarize(first.secondsPerCall()).median,
                                       counted(first.secondsPerCall().size(), "call")));
  }
  return text + row("logs", (first.candidate ? first.folder.parent_path() : first.folder).string());
}

void refuseOthers(const TuneFlags& flags) {
  if (flags.isTileLang()) {
    throw Error(
        Failure::Unsupported,
        Diagnostic{.code = "nothing_to_tune",
                   .message = "the tilelang back end cannot be tuned: its tiles follow from the tensors' shapes, "
                              "and rewarp runs only its CPU dialect, whose time says nothing of an NPU",
                   .suggestedFix = "use --backend ascendc"});
  }
  if (flags.backend != "ascendc") usageError("the profiler's flags are for Ascend", "add --backend ascendc");
  if (!flags.backendOptions.at("npu-tiling").empty()) usageError("tune chooses --npu-tiling itself");
  if (flags.target != "scaffold") return;
  if (flags.record.out.empty()) usageError("--target scaffold only writes projects", "add --out DIR");
  if (!flags.outputs.empty()) usageError("--target scaffold runs nothing, so there is no --output");
}

void warn(const port::Record& record, const TuneFlags& flags, Console& console) {
  std::set<std::string> warnings;
  for (const port::Profile& profile : record.profile->profiles)
    warnings.insert(profile.warnings.begin(), profile.warnings.end());
  for (const std::string& warning : warnings)
    console.add({.severity = Severity::Warning, .code = "profiler_warning", .message = warning});
  for (size_t i = 0; i < record.tuning->candidates.size(); ++i) {
    if (record.tuning->candidates[i].status != Status::Failed) continue;
    console.add({.severity = Severity::Warning,
                 .code = "candidate_failed",
                 .message = fmt::format("candidate {} is left out: {}", i, record.tuning->candidates[i].detail),
                 .suggestedFix = "report it as a bug in rewarp"});
  }
  if (record.profile->profiles.empty() && flags.profile != ProfileFlags()) {
    console.add({.severity = Severity::Note,
                 .code = "unused_flag",
                 .message = "the profiler's flags have no effect, as nothing was profiled",
                 .suggestedFix = "that takes an NPU, or --profile-command"});
  }
}

}  // namespace

int tuneAscend(const TuneFlags& flags, Console& console) {
  refuseOthers(flags);
  useLimits({});
  Launcher launcher(flags, runtime::Substitute::Never, console);
  const Profiling profiling(flags, ascendc::runsOnNpu());
  const TemporaryDirectory scratch;
  const fs::path projects = !flags.record.out.empty()   ? fs::path(flags.record.out) / "candidates"
                            : profiling.needsProjects() ? scratch.path()
                                                        : fs::path();

  const auto [derived, launch] = portToAscend(flags, launcher);
  const std::vector<runtime::Parameters> limits = ascendc::limitsAround(derived, flags.searchSpace == "exhaustive");
  Search search(flags, launcher, projects, console);
  search.add(limits.front());
  port::Record& record = launcher.record();
  if (search.candidates[0].status == Status::Failed) {
    return launcher.finish(nullptr,
                           record.contract.entry + ": FAILED with the derived parameters, so it is not tuned\n",
                           port::verificationToJson(record));
  }
  const std::string hints = addHints(flags, launcher, console);
  for (const runtime::Parameters& other : std::span(limits).subspan(1)) search.add(other);

  port::TuningReport& report = record.tuning.emplace(port::TuningReport{flags.searchSpace, search.candidates});
  record.profile = profiling.run(report.candidates, search.operators, launch, console);
  if (derived.kernels.empty()) {
    console.add({.severity = Severity::Note,
                 .code = "nothing_to_tune",
                 .message = "SIMT code keeps the CUDA launch's grid and block, so it is the only candidate"});
  } else {
    const auto [cores, bytes] = ascendc::assumedChip();
    report.estimateBasis =
        fmt::format("tiles, cores and buffer use are computed for {} vector cores with {} bytes each, and not measured",
                    cores, bytes);
  }
  if (report.candidates[0].status == Status::Finalist) {
    report.judgeFinalists();
    report.isKept = report.verdict->beatsBaseline;
    ascendc::keepLimits(derived, limits[report.isKept ? report.verdict->fastest : 0]);
  }
  if (flags.record.out.empty()) {
    for (Candidate& candidate : report.candidates) candidate.project.clear();
  }
  warn(record, flags, console);

  const std::string text = describe(record) + hints;
  port::Json body = port::tuningToJson(record);
  if (search.results) return launcher.finish(search.results.get(), text, body);
  const std::string session = saveRecord(record, flags.record, true, console);
  if (!session.empty()) body["session"] = session;
  return console.finish(text + row("project", flags.record.out) + row("session", session), body);
}

}  // namespace rewarp::cli
