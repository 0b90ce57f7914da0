#include "cli/profiling.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "backend/ascendc/backend.h"
#include "port/profile/profiler.h"
#include "support/files.h"
#include "support/words.h"

namespace rewarp::cli {
namespace {

namespace fs = std::filesystem;
using Subject = port::ProfileReport::Subject;
using Words = std::vector<std::string>;

constexpr std::string_view kProject = "{project}";
/// Each round starts every candidate's process anew, so that the noise includes what differs between processes, and
/// a device that warms up favours none.
constexpr unsigned kRounds = 3;
constexpr size_t kMostLaunches = 5000;

Words withProject(Words words, const std::string& project) {
  for (std::string& word : words) {
    for (size_t at = 0; (at = word.find(kProject, at)) != std::string::npos; at += project.size())
      word.replace(at, kProject.size(), project);
  }
  return words;
}

/// A new one, so that an earlier run's files are never taken for this one's.
fs::path folderForLogs(const TuneFlags& flags) {
  const fs::path root = !flags.profile.output.empty() ? fs::path(flags.profile.output)
                        : !flags.record.out.empty()   ? fs::path(flags.record.out) / "profiles"
                                                      : fs::path(".rewarp/profiles");
  return port::nameSession(root);
}

std::set<std::string> kernelsOf(const port::Profile& profile) {
  std::set<std::string> names;
  for (const port::ProfiledLaunch& launch : profile.launches) names.insert(launch.kernel);
  return names;
}

void requireSameKernels(const port::Profile& first, const port::Profile& other) {
  if (kernelsOf(first) == kernelsOf(other)) return;
  throw Error(Failure::Unsupported,
              Diagnostic{.code = "profiler_failed",
                         .message = fmt::format("the times cannot be compared: one run captured {}, and another {}",
                                                fmt::join(kernelsOf(first), ", "), fmt::join(kernelsOf(other), ", ")),
                         .suggestedFix = fmt::format("the logs are in '{}'", other.folder.string())});
}

}  // namespace

Profiling::Profiling(const TuneFlags& flags, bool hasNpu) : flags_(flags) {
  if (flags.profile.command) {
    const ShellWords split = splitAsShell(*flags.profile.command);
    if (split.hasOpenQuote) usageError("--profile-command has a quote that is not closed");
    if (split.words.empty()) usageError("--profile-command is empty");
    command_ = split.words;
    subject_ = Subject::Command;
    if (needsProjects() && flags.target == "scaffold")
      usageError("--target scaffold verifies no candidate, so none may be timed", "use --target local_cpu");
  } else if (hasNpu) {
    subject_ = Subject::Generated;
  } else if (flags.profile.generated) {
    throw Error(Failure::Unsupported,
                Diagnostic{.code = "backend_unavailable",
                           .message = "--profile-generated needs an NPU, and this target has none",
                           .suggestedFix = "source CANN's set_env.sh and use --target cann, or leave the flag out for "
                                           "estimates alone"});
  }
}

bool Profiling::needsProjects() const { return withProject(command_, "") != command_; }

port::ProfileReport Profiling::run(std::span<port::Candidate> candidates, std::span<const ascendc::Operator> operators,
                                   const ascendc::Case& launch, Console& console) const {
  port::ProfileReport report{subject_, flags_.profile.options};
  const unsigned calls = report.options.launchCount;
  if (report.options.kernelName.empty()) {
    // The second pattern is for the name as C++ mangles it.
    report.options.kernelName = fmt::format("{0}_kernel|_Z*{0}_kernel*", operators[0].name);
    report.options.launchCount = std::min(calls * std::max<size_t>(operators[0].kernels.size(), 1), kMostLaunches);
  }
  if (subject_ == Subject::Nothing) return report;

  const fs::path logs = folderForLogs(flags_);
  if (subject_ == Subject::Command && !needsProjects()) {
    console.progress("profiling the command");
    report.rounds = 1;
    report.profiles.push_back(port::runProfiler(report.options, command_, logs));
    return report;
  }

  const TemporaryDirectory scratch;
  if (subject_ == Subject::Generated) ascendc::writeCase(operators[0], launch, scratch.path());
  std::map<size_t, Words> commands;
  for (size_t i = 0; i < candidates.size(); ++i) {
    if (candidates[i].status != port::Candidate::Status::Estimated) continue;
    candidates[i].status = port::Candidate::Status::Finalist;
    commands[i] = subject_ == Subject::Command
                      ? withProject(command_, fs::absolute(candidates[i].project))
                      : Words{ascendc::buildProgram(operators[i], scratch.path() / std::to_string(i)), scratch.path(),
                              scratch.path(), std::to_string(calls)};
  }
  for (report.rounds = 0; report.rounds < kRounds; ++report.rounds) {
    for (const auto& [index, command] : commands) {
      const std::string name = fmt::format("candidate{}-round{}", index, report.rounds);
      console.progress("profiling " + name);
      port::Profile& profile = report.profiles.emplace_back(port::runProfiler(report.options, command, logs / name));
      profile.candidate = index;
      requireSameKernels(report.profiles.front(), profile);
      for (const double seconds : profile.secondsPerCall()) candidates[index].seconds.push_back(seconds);
    }
  }
  return report;
}

}  // namespace rewarp::cli
