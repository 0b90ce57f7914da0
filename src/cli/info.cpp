#include <fmt/format.h>

#include <map>
#include <nlohmann/json.hpp>
#include <set>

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

template <typename Range, typename Describe>
std::string joined(const Range& items, const Describe& describe) {
  std::string text;
  for (const auto& item : items) text += (text.empty() ? "" : ", ") + std::string(std::invoke(describe, item));
  return text;
}

std::string listOf(const std::vector<port::Expression>& expressions) {
  return fmt::format("[{}]", joined(expressions, &port::Expression::text));
}

std::string describeTensor(const port::TensorContract& tensor) {
  const port::TensorSpec& declared = tensor.declared;
  const bool unused = tensor.inferred && !tensor.inferred->read && !tensor.inferred->written;
  return fmt::format("{}: {}{}, {}{}", declared.name, declared.dtype ? nameOf(*declared.dtype) : "?",
                     declared.shape ? listOf(*declared.shape) : "[?]", nameOf(declared.access),
                     unused ? " (the kernel never uses it)" : "");
}

std::string describeSync(const port::Behavior& behavior) {
  std::map<std::string, std::set<uint32_t>> lines;
  for (const port::Synchronization& sync : behavior.sync) lines[sync.kind].insert(sync.location.line);
  return joined(lines, [](const auto& kind) {
    return fmt::format("{} (line{} {})", kind.first, kind.second.size() == 1 ? "" : "s", fmt::join(kind.second, ", "));
  });
}

std::string describeIntents(const port::Contract& contract) {
  const auto* proof = std::get_if<port::Proof>(&contract.proof);
  if (proof == nullptr) return row("intent", "unknown: " + cli::describe(std::get<port::NoProof>(contract.proof)));
  std::string text;
  for (const port::Intent& intent : contract.intents) {
    text += row("computes", fmt::format("{}  [{}.{}]", intent.expression, intent.kind, intent.subkind));
  }
  const bool isGeneral = proof->level == intent::Level::AllShapes;
  text += row("proved", fmt::format("for {}, {}", isGeneral ? "all shapes" : "this shape",
                                    describeAgreement(proof->isExact, proof->errorProbability)));
  if (isGeneral) text += row("provided", joined(proof->conditions, std::identity()));
  return text + cli::describe(proof->differences);
}

std::string describePath(const std::string& path) {
  static const std::map<std::string, std::string_view> kMeanings{
      {"rule", "its plan may replace it in any launch that passes the guard"},
      {"template", "its plan may replace it in this launch"},
      {"llm_plan", "it runs thread for thread"},
      {"human", "it cannot run as it stands"}};
  return fmt::format("{}: {}", path, kMeanings.at(path));
}

std::string describe(const port::Contract& contract) {
  const port::Behavior& behavior = contract.behavior;
  std::string text = fmt::format("{} in {}\n", contract.entry, contract.sourceFiles.front());
  text += describeIntents(contract);
  if (contract.launch.isComplete()) {
    text +=
        row("launch", fmt::format("grid {}, block {}", listOf(contract.launch.grid), listOf(contract.launch.block)));
  }
  for (const port::TensorContract& tensor : contract.tensors) text += row("tensor", describeTensor(tensor));
  text += row("effects", joined(behavior.effects, [](const port::Effect& effect) {
                return fmt::format("{} to {}", effect.operation, effect.target);
              }));
  text += row("sync", describeSync(behavior));
  text += row("features", joined(behavior.features, std::identity()));
  for (const port::Unknown& unknown : contract.unknowns) text += row("unknown", unknown.text);
  for (const port::Rejection& rejection : contract.rejections) text += row("rejected", rejection.feature);
  const port::Confidence& confidence = contract.confidence;
  text += row("confidence",
              fmt::format("{:.2f} ({}): {}", confidence.value, confidence.band, confidence.caps.back().reason));
  return text + row("path", describePath(confidence.recommendedPath));
}

/// The listing is in comments, so that the whole output is a spec.
int listKernels(const SourceFlags& flags, Console& console) {
  const runtime::LoadedProgram loaded = compileSource(readSpec(flags, console), console);
  std::string text = fmt::format("# {} in the source\n", counted(loaded.program->kernels.size(), "kernel"));
  port::Json kernels = port::Json::array();
  for (const ir::Kernel& kernel : loaded.program->kernels) {
    port::Json parameters = port::Json::array();
    for (const ir::Parameter& parameter : kernel.parameters) {
      parameters.push_back({{"name", parameter.name}, {"type", parameter.layout.spelling}});
    }
    const std::vector<port::Access> access =
        kernel.rejections.empty() ? port::Accesses(kernel).suggestAccess() : std::vector<port::Access>();
    kernels.push_back({{"name", kernel.name},
                       {"line", kernel.location.line},
                       {"parameters", parameters},
                       {"runnable", kernel.rejections.empty()},
                       {"spec", port::starterSpec(kernel, flags.source, access)}});
    text += fmt::format("#   {}({}), line {}\n", kernel.name,
                        joined(kernel.parameters,
                               [](const ir::Parameter& parameter) {
                                 const std::string& type = parameter.layout.spelling;
                                 return type.empty() ? parameter.name : type + " " + parameter.name;
                               }),
                        kernel.location.line);
    console.add(runtime::diagnoseRejections(*loaded.program, kernel, Severity::Warning));
  }
  for (const std::string& name : loaded.templates) {
    text += fmt::format("# {0} is a template; instantiate it with --entry '{0}<...>'\n", name);
  }
  if (kernels.size() > 1) text += "# This spec is for the first; --entry picks another.\n";
  const port::Json spec = kernels.empty() ? port::Json() : kernels.front()["spec"];
  if (!spec.is_null()) text += spec.get<std::string>();
  return console.finish(text, {{"kernels", kernels}, {"templates", loaded.templates}, {"spec", spec}});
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
