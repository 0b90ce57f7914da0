#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/contract_text.h"
#include "cli/planner.h"
#include "cli/proof_text.h"
#include "cli/source.h"
#include "port/contract/recognize.h"
#include "port/equiv/plan_check.h"
#include "port/planner/answer.h"
#include "port/spec/starter.h"
#include "runtime/rejections.h"

namespace rewarp::cli {
namespace {

/// The listing is in comments, so that the whole output is a spec.
int listKernels(const SourceFlags& flags, Console& console) {
  const runtime::LoadedProgram loaded = compileSource(readSpec(flags, console), console);
  std::string text = fmt::format("# {} in the source\n", counted(loaded.program->kernels.size(), "kernel"));
  port::Json kernels = port::Json::array();
  std::optional<std::string> firstSpec;
  for (const ir::Kernel& kernel : loaded.program->kernels) {
    port::Json parameters = port::Json::array();
    std::vector<std::string> declarations;
    for (const ir::Parameter& parameter : kernel.parameters) {
      const std::string& type = parameter.layout.spelling;
      declarations.push_back(type.empty() ? parameter.name : type + " " + parameter.name);
      parameters.push_back({{"name", parameter.name}, {"type", type}});
    }
    const std::vector<port::Access> access =
        kernel.rejections.empty() ? port::Accesses(kernel).suggestAccess() : std::vector<port::Access>();
    const std::string spec = port::starterSpec(kernel, flags.source, access);
    if (!firstSpec) firstSpec = spec;
    kernels.push_back({{"name", kernel.name},
                       {"line", kernel.location.line},
                       {"parameters", parameters},
                       {"runnable", kernel.rejections.empty()},
                       {"spec", spec}});
    text += fmt::format("#   {}({}), line {}\n", kernel.name, fmt::join(declarations, ", "), kernel.location.line);
    console.add(runtime::diagnoseRejections(*loaded.program, kernel, Severity::Warning));
  }
  for (const std::string& name : loaded.templates) {
    text += fmt::format("# {0} is a template; instantiate it with --entry '{0}<...>'\n", name);
  }
  if (kernels.size() > 1) text += "# This spec is for the first; --entry picks another.\n";
  return console.finish(text + firstSpec.value_or(""), {{"kernels", kernels},
                                                        {"templates", loaded.templates},
                                                        {"spec", firstSpec ? port::Json(*firstSpec) : port::Json()}});
}

/// How `info` ends for a plan of the user's own.
struct PlanOutcome {
  std::optional<SavedInput> counterexample;
  int status = 0;
};

intent::Recognition checkPlan(const port::Binding& binding, const InfoFlags& flags, PlanOutcome& outcome,
                              Console& console) {
  const intent::TilePlan plan = port::planner::readPlanFile(flags.plan, binding);
  const port::Origin origin{.location = {flags.plan}};
  auto verdict = port::checkPlan(binding, plan, origin, {std::chrono::duration<double>(flags.proofSeconds)});
  if (const auto* refutation = std::get_if<port::Refutation>(&verdict)) {
    outcome = {SavedInput(*refutation->input, {}), static_cast<int>(Failure::KernelFault)};
    console.add(origin.diagnostic("plan_refuted", "after the plan, " + refutation->mismatch));
    return intent::Obstacle{"the plan is refuted"};
  }
  auto& recognition = std::get<intent::Recognition>(verdict);
  if (const auto* obstacle = std::get_if<intent::Obstacle>(&recognition)) {
    outcome.status = static_cast<int>(Failure::Unsupported);
    console.add({.code = "plan_not_proved",
                 .message = "the plan is neither proved nor refuted: " + obstacle->reason,
                 .location = binding.program().resolve(obstacle->location),
                 .suggestedFix = obstacle->isBudget ? "choose smaller sizes with --set, or raise --proof-time" : ""});
  }
  return std::move(recognition);
}

/// Returns the command's status.
int consultPlanner(const port::planner::Planner& planner, const InfoFlags& flags, Subject& subject, Console& console) {
  if (!flags.planner.isAllowed) noteUnusedFlags(flags.planner, {}, console);
  if (!flags.planner.isAllowed || std::holds_alternative<port::Proof>(subject.record.contract.proof)) return 0;
  if (!subject.binding ||
      std::holds_alternative<intent::Obstacle>(port::shapeOf(*subject.binding, subject.binding->spec().values()))) {
    noteUnusedFlags(flags.planner, "on a kernel that cannot be launched", console);
    return 0;
  }
  try {
    port::planner::Checks checks{{std::chrono::duration<double>(flags.proofSeconds)}};
    checks.run.progress = [&](std::string_view activity) { console.progress(activity); };
    askPlanner(planner, *subject.binding, checks, flags.record, subject.record);
    return 0;
  } catch (const Error& error) {
    console.add(error.diagnostics());
    return static_cast<int>(error.failure());
  }
}

}  // namespace

int info(const InfoFlags& flags, Console& console) {
  const port::planner::Planner planner = makePlanner(flags.planner, console);
  if (flags.source.spec.empty()) return listKernels(flags.source, console);
  PlanOutcome outcome;
  Subject subject = analyze(flags.source, flags.record, console, [&](const port::Binding& binding) {
    console.progress("proving");
    if (!flags.plan.empty()) return checkPlan(binding, flags, outcome, console);
    return port::recognize(binding, {std::chrono::duration<double>(flags.proofSeconds)});
  });
  if (flags.plan.empty()) outcome.status = consultPlanner(planner, flags, subject, console);
  const port::Contract& contract = subject.record.contract;
  if (!flags.plan.empty() && !subject.binding)
    throw Error(Failure::Unsupported, port::diagnoseRejections(contract, Severity::Error));
  console.add(port::diagnoseRejections(contract, Severity::Warning));
  const std::string session = saveRecord(subject.record, flags.record, true, console);

  std::string text = describe(contract) + describePlanning(subject.record);
  port::Json body = port::toJson(contract);
  if (flags.planner.isAllowed) body.update(port::planningToJson(subject.record));
  if (outcome.counterexample) {
    text += row("input", outcome.counterexample->flags());
    body["counterexample"]["inputs"] = outcome.counterexample->toJson();
  }
  if (!session.empty()) body["session"] = session;
  text += row("session", session);
  if (const auto* proof = std::get_if<port::Proof>(&contract.proof); proof != nullptr && flags.showPlan)
    text += "\n" + proof->plan;
  if (const auto& planning = subject.record.planning; planning && !planning->testedOn.empty() && flags.showPlan)
    text += "\n// Only tested.\n" + planning->plan;
  return console.finish(text, body, outcome.status);
}

}  // namespace rewarp::cli
