#include "port/equiv/equiv.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/proof_text.h"
#include "cli/source.h"
#include "runtime/rejections.h"

namespace rewarp::cli {
namespace {

using Verdict = port::EquivReport::Verdict;

/// Each --set goes to the specs that have its symbol, or else to both, whose kernels may have such a parameter.
void applyAssignments(const std::vector<std::string>& assignments, port::Spec& first, port::Spec& second) {
  for (const std::string& assignment : assignments) {
    const std::string name = assignment.substr(0, assignment.find_first_of(" ="));
    const bool inFirst = first.findSymbol(name).has_value();
    const bool inSecond = second.findSymbol(name).has_value();
    if (inFirst || !inSecond) first.set(assignment);
    if (inSecond || !inFirst) second.set(assignment);
  }
}

port::Binding bindRunnable(const port::Spec& spec, Console& console) {
  if (spec.source.blackBox) {
    throw Error(Failure::Unsupported, port::diagnoseRejections(port::describeBlackBox(spec), Severity::Error));
  }
  const runtime::LoadedProgram loaded = compileSource(spec, console);
  port::Binding binding = cli::bind(spec, loaded, console);
  runtime::throwIfRejected(binding.program(), binding.kernel());
  binding.requireComplete();
  return binding;
}

/// An entry that was written for the first source is no reason to refuse the only kernel of the second.
port::Binding bindSecond(port::Spec spec, bool entryIsBorrowed, Console& console) {
  try {
    return bindRunnable(spec, console);
  } catch (const Error& error) {
    if (!entryIsBorrowed || spec.source.entry.empty() || error.diagnostics().front().code != "unknown_entry") throw;
  }
  spec.source.entry.clear();
  return bindRunnable(spec, console);
}

std::string describe(const port::EquivReport& report) {
  switch (report.verdict) {
    case Verdict::Proved:
      return "proved equal for this shape, " + describeAgreement(report.isExact, report.errorProbability) + "\n" +
             cli::describe(report.first) + cli::describe(report.second);
    case Verdict::Tested:
      return "tested, and no difference found\n" + row("not proved", cli::describe(report.obstacle)) +
             row("agree on", fmt::format("{}", fmt::join(report.agreed, ", ")));
    case Verdict::Refuted: return "refuted\n" + row("mismatch", report.refutation.mismatch);
    case Verdict::Faulted: break;
  }
  return "not compared, as one has a fault\n";
}

}  // namespace

int equiv(const EquivFlags& flags, Console& console) {
  SourceFlags ours = flags.first;
  ours.assignments.clear();
  SourceFlags theirs = ours;
  theirs.source = flags.secondSource;
  if (!flags.secondSpec.empty()) theirs.spec = flags.secondSpec;
  if (!flags.secondSpec.empty() || !flags.secondEntry.empty()) theirs.entry = flags.secondEntry;
  port::Spec firstSpec = readSpec(ours, console);
  port::Spec secondSpec = readSpec(theirs, console);
  applyAssignments(flags.first.assignments, firstSpec, secondSpec);
  const port::Binding first = bindRunnable(firstSpec, console);
  const port::Binding second = bindSecond(secondSpec, flags.secondSpec.empty() && flags.secondEntry.empty(), console);

  const port::RunOptions run{.data = {.seed = flags.seed},
                             .allowed = flags.allowed,
                             .progress = [&console](std::string_view activity) { console.progress(activity); }};
  const port::EquivReport report =
      port::compareKernels(first, second, {{run, flags.budget}, {std::chrono::duration<double>(flags.proofSeconds)}});
  console.add(report.diagnostics);
  if (report.verdict == Verdict::Refuted) {
    console.add({.code = "not_equivalent",
                 .message = fmt::format("after `{}`, {}", second.kernel().name, report.refutation.mismatch),
                 .location = second.program().resolve(second.kernel().location)});
  }

  std::string text = fmt::format("{} and {}: {}", first.kernel().name, second.kernel().name, describe(report));
  port::Json body = port::toJson(report);
  if (!report.refutation.input) return console.finish(text, body);
  const SavedInput input(*report.refutation.input, flags.out);
  body["counterexample"]["inputs"] = input.toJson();
  return console.finish(text + row("input", input.flags()), body, static_cast<int>(Failure::KernelFault));
}

}  // namespace rewarp::cli
