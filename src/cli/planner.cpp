#include "cli/planner.h"

#include <fmt/format.h>

#include "backend/ascendc/offer.h"
#include "backend/ascendc/project/operator.h"
#include "intent/plan/given.h"
#include "port/contract/recognize.h"
#include "support/environment.h"

namespace rewarp::cli {
namespace {

using Verdict = port::PlanningReport::Verdict;

/// As long as the back end gives a proof.
constexpr std::chrono::seconds kProofTime{30};

/// A plan that is only tested is no intent.
void addToContract(const intent::Theorem& theorem, const port::Binding& binding, port::Record& record) {
  if (!isOnlyTested(theorem)) record.contract = port::describe(binding, theorem);
}

bool portsPlans(const RunFlags& flags) {
  return flags.isTileLang() ||
         (flags.backend == "ascendc" && environmentVariable("REWARP_NPU_ARCH") != ascendc::kSimtArchitecture);
}

std::string describeSource(const port::PlanningReport& report) {
  if (report.provider.empty()) return "--plan";
  std::string text = fmt::format("{} ({})", report.provider, report.model);
  if (report.isCached) return text + ", out of the cache";
  text += ", " + counted(report.calls.size(), "call");
  uint64_t tokens = 0;
  for (const port::PlannerCall& call : report.calls) tokens += call.totalTokens.value_or(0);
  return tokens == 0 ? text : text + ", " + counted(tokens, "token");
}

}  // namespace

port::planner::Planner makePlanner(const PlannerFlags& flags, Console& console) {
  if (flags.isAllowed && flags.provider.empty() && !(flags.url + flags.model).empty())
    usageError("--llm-model and --llm-base-url need a remote provider",
               "add --llm-provider openai-compatible or deepseek");
  // Standard error, with --json too: the user must know where the source goes before it does.
  const auto announce = [&console](std::string_view line) {
    const std::string text = fmt::format("rewarp: {}\n", line);
    console.isJson() ? console.printFromKernel(text) : console.printAside(text);
  };
  return port::planner::Planner({flags.isAllowed ? flags.provider : "", flags.model, flags.url,
                                 std::chrono::duration<double>(flags.timeout), announce});
}

void noteUnusedFlags(const PlannerFlags& flags, std::string_view reason, Console& console) {
  const std::pair<const char*, bool> given[] = {{"--allow-llm-plan", flags.isAllowed},
                                                {"--llm-provider", !flags.provider.empty()},
                                                {"--llm-model", !flags.model.empty()},
                                                {"--llm-base-url", !flags.url.empty()}};
  for (const auto& [name, isGiven] : given) {
    if (!isGiven) continue;
    console.add(
        {.severity = Severity::Note,
         .code = "unused_flag",
         .message = fmt::format("{} has no effect {}", name, flags.isAllowed ? reason : "without --allow-llm-plan")});
  }
}

intent::Theorem askPlanner(const port::planner::Planner& planner, const port::Binding& binding,
                           const port::planner::Checks& checks, const RecordFlags& flags, port::Record& record) {
  const std::filesystem::path root = flags.sessionRoot.empty() ? ".rewarp" : flags.sessionRoot;
  intent::Theorem theorem =
      planner.plan(binding, record.contract, checks, root / "handoffs", record.planning.emplace());
  addToContract(theorem, binding, record);
  return theorem;
}

void offerPlan(const RunFlags& flags, const port::planner::Planner& planner, const port::Binding& binding,
               const port::RunOptions& options, port::Record& record, Console& console) {
  if (!portsPlans(flags) && !flags.plan.empty())
    usageError("this back end runs thread for thread, and takes no --plan", "use --backend ascendc or tilelang");
  if (!portsPlans(flags)) return noteUnusedFlags(flags.planner, "on a back end that needs no plan", console);
  if (!flags.planner.isAllowed) noteUnusedFlags(flags.planner, {}, console);
  if (!flags.planner.isAllowed && flags.plan.empty()) return;
  // Verification says what is wrong with such a launch.
  if (std::holds_alternative<intent::Obstacle>(port::shapeOf(binding, binding.spec().values()))) return;

  const port::planner::Checks checks{{.time = kProofTime}, options};
  console.progress("proving");
  intent::Theorem theorem;
  if (flags.plan.empty()) {
    record.contract = port::describe(binding, port::recognize(binding, checks.proof));
    if (std::holds_alternative<port::Proof>(record.contract.proof)) return;
    theorem = askPlanner(planner, binding, checks, flags.record, record);
  } else {
    theorem = port::planner::checkPlanFile(binding, flags.plan, checks, record.planning.emplace());
    addToContract(theorem, binding, record);
  }
  if (isOnlyTested(theorem) && !flags.allowTestedPlan) {
    throw Error(Failure::Unsupported, Diagnostic{.code = "plan_not_proved",
                                                 .message = "the plan is only tested, as " + record.planning->obstacle,
                                                 .location = binding.program().resolve(binding.kernel().location),
                                                 .suggestedFix = "port it all the same with --allow-tested-plan"});
  }
  ascendc::offer(std::move(theorem));
}

std::string describePlanning(const port::Record& record) {
  if (!record.planning) return {};
  const port::PlanningReport& report = *record.planning;
  std::string text = row(report.verdict == Verdict::None ? "no plan" : "plan from", describeSource(report));
  if (report.verdict == Verdict::Tested) {
    text += row("only tested", fmt::format("on {}", fmt::join(report.testedOn, ", ")));
    text += row("no proof", report.obstacle);
  }
  return text + row("hand-off", report.handOff);
}

}  // namespace rewarp::cli
