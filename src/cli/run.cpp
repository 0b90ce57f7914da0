#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "backend/ascendc/backend.h"
#include "cli/ascend.h"
#include "cli/hints.h"
#include "cli/launch.h"
#include "cli/library.h"
#include "cli/planner.h"

namespace rewarp::cli {
namespace {

using port::CaseResult;
using Status = CaseResult::Status;

std::string verdictOf(const port::VerificationReport& report) {
  if (!report.passed) return "FAILED";
  if (!report.comparedWithInterpreter)
    return "no fault found; this back end is the interpreter, so nothing was compared";
  if (report.level() == "compiles_only") return "ran, but no result could be compared";
  return report.unchecked.empty() ? "verified" : "verified in part";
}

std::string describeOutput(const port::OutputCheck& output) {
  std::string text =
      fmt::format("{}: {} of {} compared, ", output.name, output.compared, counted(output.elements, "element"));
  if (output.mismatches > 0) return text + fmt::format("{} wrong", output.mismatches);
  if (output.compared == 0) return fmt::format("{}: not compared", output.name);
  if (output.maxAbsDiff == 0) return text + "all equal";
  return text + fmt::format("largest difference {:.2g} (atol {:g}, rtol {:g})", output.maxAbsDiff,
                            output.tolerance.atol, output.tolerance.rtol);
}

std::string describeEdges(const std::vector<CaseResult>& cases) {
  static const std::map<Status, std::string_view> kWords{{Status::Passed, "passed"},
                                                         {Status::Failed, "failed"},
                                                         {Status::Interpreted, "only interpreted"},
                                                         {Status::Precondition, "outside the kernel's preconditions"},
                                                         {Status::Skipped, "skipped"}};
  std::map<Status, size_t> counts;
  for (const CaseResult& result : cases) {
    if (result.kind == CaseResult::Kind::Edge) ++counts[result.status];
  }
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [status, count] : counts) parts.push_back(fmt::format("{} {}", count, kWords.at(status)));
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string describe(const port::VerificationReport& report, const Launcher& launcher) {
  const CaseResult& user = report.cases.front();
  std::string text = fmt::format("{}: {}\n", launcher.binding().kernel().name, verdictOf(report));
  text += row("ran on", report.executedOn);
  text += Launcher::describeArtifact(report.artifact);
  text += row("launch", fmt::format("{}, with {}", launcher.describeLaunch(), user.describeSize()));
  if (user.blocksInterpreted == user.blocks) {
    text += row("interpreted", fmt::format("every block ({} operations)", user.operations));
  } else if (user.blocksInterpreted > 0) {
    text += row("interpreted", fmt::format("a sample of {}", counted(user.blocksInterpreted, "block")));
  }
  for (const port::OutputCheck& output : user.outputs) {
    if (report.comparedWithInterpreter) text += row("output", describeOutput(output));
  }
  for (const std::string& unchecked : report.unchecked) text += row("unchecked", unchecked);
  for (const CaseResult& result : report.cases) {
    if (result.kind != CaseResult::Kind::Reduced) continue;
    text += row("reduced", fmt::format("{}: {}", result.describeSize(),
                                       result.detail.empty() ? nameOf(result.status) : result.detail));
  }
  return text + row("edge cases", describeEdges(report.cases));
}

int scaffold(const RunFlags& flags, Launcher& launcher, Console& console) {
  if (flags.record.out.empty()) usageError("--target scaffold only writes a project", "add --out DIR");
  if (!flags.outputs.empty()) usageError("--target scaffold runs nothing, so there is no --output");
  std::string text = fmt::format("{}: written, and neither compiled nor run\n", launcher.binding().kernel().name);
  text += describePlanning(launcher.record());
  text += finishAscendPort(flags, launcher, nullptr, console) + row("project", flags.record.out);
  launcher.record().verification = reportOfScaffold(launcher);
  text += addHints(flags, launcher, console);
  port::Json body = port::verificationToJson(launcher.record());
  const std::string session = saveRecord(launcher.record(), flags.record, true, console);
  if (!session.empty()) body["session"] = session;
  return console.finish(text + row("session", session), body);
}

int verify(const RunFlags& flags, Launcher& launcher, Console& console) {
  port::VerifyOptions options{launcher.options(), flags.budget, !flags.noEdgeCases};
  if (flags.isAscendPort()) options.departures = [&] { return departuresOfAscendPort(flags, launcher); };
  port::Verification verification = port::verify(launcher.binding(), launcher.backend(), options);
  console.add(verification.report.diagnostics);
  std::string ported = describePlanning(launcher.record());
  if (flags.isAscendPort() && verification.report.passed) {
    verification.report.ranOnNpu = flags.backend == "ascendc" && ascendc::runsOnNpu();
    ported += finishAscendPort(flags, launcher, &verification.report, console);
  }
  launcher.record().verification = verification.report;
  const std::string hints = addHints(flags, launcher, console);
  return launcher.finish(verification.results.get(), describe(verification.report, launcher) + ported + hints,
                         port::verificationToJson(launcher.record()));
}

/// The calls that were made are reported and recorded, whatever has failed since.
int failAfterPlanning(const Error& error, const RunFlags& flags, port::Record& record, Console& console) {
  console.add(error.diagnostics());
  port::Json body{{"passed", false}, {"level", "unverified"}};
  body.update(port::planningToJson(record));
  const std::string session = saveRecord(record, flags.record, false, console);
  if (!session.empty()) body["session"] = session;
  const std::string text = fmt::format("{}: not ported\n{}", record.contract.entry, describePlanning(record));
  return console.finish(text + row("session", session), body, static_cast<int>(error.failure()));
}

}  // namespace

int run(const RunFlags& flags, Console& console) {
  const port::planner::Planner planner = makePlanner(flags.planner, console);
  Launcher launcher(flags, runtime::Substitute::WhenItPays, console);
  if (flags.backend == "ascendc") mentionLibraryMatches(launcher.binding(), console);
  try {
    offerPlan(flags, planner, launcher.binding(), launcher.options(), launcher.record(), console);
    return flags.target == "scaffold" ? scaffold(flags, launcher, console) : verify(flags, launcher, console);
  } catch (const Error& error) {
    if (!launcher.record().planning) throw;
    return failAfterPlanning(error, flags, launcher.record(), console);
  }
}

}  // namespace rewarp::cli
