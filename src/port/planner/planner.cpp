#include "port/planner/planner.h"

#include <fmt/format.h>

#include <algorithm>

#include "intent/plan/given.h"
#include "intent/plan/text.h"
#include "port/planner/answer.h"
#include "port/planner/chat/key.h"
#include "port/planner/prompt.h"
#include "port/session/session.h"
#include "runtime/cache.h"
#include "support/files.h"
#include "support/hash.h"

namespace rewarp::port::planner {
namespace {

constexpr const char* kOffline = "offline";
constexpr const char* kSearch = "search";
/// For answers that are ill-formed, and as many again for plans that fail.
constexpr unsigned kRepairs = 1;
/// A shorter key is a placeholder for a local server, such as "llama", and may well be in a model's name.
constexpr size_t kLeastSecret = 16;
constexpr size_t kShownElements = 16;

/// The first elements of each input that are not zero.
std::string describeInput(const Workload& input) {
  std::string text;
  for (const Tensor& tensor : input.tensors) {
    size_t shown = 0;
    for (uint64_t i = 0; tensor.initialized && i < tensor.type.count() && shown <= kShownElements; ++i) {
      if (tensor.at(i) == 0) continue;
      text += ++shown > kShownElements
                  ? " ...;"
                  : fmt::format(" {}{} = {:.6g};", tensor.name, formatShape(tensor.type.coordinatesOf(i)),
                                static_cast<double>(tensor.at(i)));
    }
  }
  return text.empty() ? " all zeros" : text;
}

/// Throws unless the plan is accepted. A refutation's input goes to `input`.
intent::Theorem accept(Judgement judgement, const Binding& binding, const Origin& origin, PlanningReport& report,
                       std::string& input) {
  if (const auto* refutation = std::get_if<Refutation>(&judgement)) {
    input = describeInput(*refutation->input);
    throw Error(Failure::KernelFault, origin.diagnostic("plan_refuted", "after the plan, " + refutation->mismatch));
  }
  if (const auto* obstacle = std::get_if<intent::Obstacle>(&judgement)) {
    throw Error(Failure::Unsupported,
                Diagnostic{.code = "plan_not_proved",
                           .message = "the plan is neither proved nor refuted: " + obstacle->reason,
                           .location = binding.program().resolve(obstacle->location),
                           .suggestedFix = obstacle->isBudget ? "choose smaller sizes with --set" : ""});
  }
  auto& [theorem, obstacle, testedOn] = std::get<Accepted>(judgement);
  // Reading it back numbers the nodes afresh, so that a plan from the cache gives the same code.
  report.plan = print(theorem.plan);
  theorem.plan = intent::parsePlan(report.plan);
  report.verdict = isOnlyTested(theorem) ? PlanningReport::Verdict::Tested : PlanningReport::Verdict::Proved;
  report.obstacle = std::move(obstacle);
  report.testedOn = std::move(testedOn);
  return std::move(theorem);
}

/// The questions about one kernel, and their answers.
class Dialogue {
 public:
  Dialogue(const Chat* chat, const Binding& binding, const Contract& contract, const Checks& checks,
           PlanningReport& report)
      : chat_(chat), binding_(binding), contract_(contract), checks_(checks), report_(report) {}

  /// None for an entry that no longer holds.
  std::optional<intent::Theorem> recall(const std::string& text) {
    try {
      return check(intent::parsePlan(text));
    } catch (const Error& error) {
      if (!isAboutAnswer(error)) throw;
      return std::nullopt;
    }
  }

  intent::Theorem hold() {
    if (chat_ != nullptr) open();
    unsigned repairs[2]{};
    while (true) {
      PlannerCall& call = report_.calls.emplace_back(PlannerCall{.model = report_.model});
      std::optional<std::string> reply;
      try {
        reply = ask(call);
        intent::Theorem theorem = check(planIn(*reply));
        call.outcome = isOnlyTested(theorem) ? "tested" : "proved";
        return theorem;
      } catch (const Error& error) {
        Diagnostic fault = error.diagnostics().front();
        const bool isRepairable = reply && isAboutAnswer(error);
        if (isRepairable) fault.message = quote(fault.message);
        call.outcome = fault.code;
        call.detail = fault.message;
        if (!isRepairable) throw;
        // A bad answer is no mistake of the user's.
        const bool isIllFormed = error.failure() == Failure::BadInput;
        if (repairs[isIllFormed ? 0 : 1]++ == kRepairs)
          throw Error(isIllFormed ? Failure::Unsupported : error.failure(), std::move(fault));
        const std::string input = input_.empty() ? "" : "\nThe input was zero, but for:" + input_;
        messages_.push_back({"assistant", reply->empty() ? "{}" : *reply});
        messages_.push_back(
            {"user", fmt::format("That is rejected: {}{}\nReply with corrected json.", fault.message, input)});
      }
    }
  }

  /// A plan to complete, under comments that say what has been tried.
  std::string handOff() const {
    std::string text = fmt::format("// rewarp has no plan for `{}`: {}\n", quote(contract_.entry),
                                   quote(std::get<NoProof>(contract_.proof).reason));
    for (size_t i = 0; i < report_.calls.size(); ++i) {
      const PlannerCall& call = report_.calls[i];
      text += fmt::format("// Answer {} of {}: {} [{}]\n", i + 1, report_.provider, call.detail, call.outcome);
    }
    text +=
        "//\n// Complete the plan, as docs/tileplan.md describes, and give this file to `info` or `run` with --plan.\n";
    if (!lastPlan_) return text + headerOf(binding_) + "// axis i < EXTENT\n// OUTPUT[i] = VALUE\n";
    return text + "// This is the last that was tried.\n" + print(withPlainAxes(*lastPlan_));
  }

 private:
  static bool isAboutAnswer(const Error& error) {
    const std::string& code = error.diagnostics().front().code;
    return code == "llm_bad_reply" || code == "invalid_plan" || code == "plan_refuted" || code == "plan_not_proved";
  }

  std::string quote(std::string_view text) const { return quoteReply(text, chat_ != nullptr ? chat_->key : ""); }

  void open() {
    chat_->requireKey();
    Prompt prompt = writePrompt(binding_, contract_);
    messages_ = std::move(prompt.messages);
    chat_->announce(fmt::format("sending the contract and {} to {}, for the model {}", fmt::join(prompt.files, ", "),
                                chat_->endpoint.shown, chat_->model));
  }

  std::string ask(PlannerCall& call) {
    input_.clear();
    checks_.run.progress("asking for a plan");
    if (chat_ != nullptr) return chat_->complete(messages_, call);
    call.promptTokens = call.completionTokens = call.totalTokens = 0;
    // What misled the search was its data, so a repair gets other data.
    return writeAnswer(searchForPlan(binding_, checks_.run, report_.calls.size()));
  }

  intent::TilePlan planIn(const std::string& reply) {
    const Answer answer = readAnswer(reply, binding_);
    if (const auto* plan = std::get_if<intent::TilePlan>(&answer)) return lastPlan_.emplace(*plan);
    const auto& [question, risks] = std::get<NoPlan>(answer);
    const std::string reasons = risks.empty() ? "" : ": " + quote(fmt::format("{}", fmt::join(risks, "; ")));
    if (!question.empty())
      failRequest("llm_question", "the model asks: " + quote(question), "answer in the spec's assumptions");
    if (chat_ != nullptr) failRequest("llm_refused", "the model has no plan" + reasons);
    failRequest("llm_refused", "the search finds no plan" + reasons);
  }

  intent::Theorem check(const intent::TilePlan& plan) {
    checks_.run.progress("proving");
    return accept(judge(binding_, plan, {}, checks_), binding_, {}, report_, input_);
  }

  const Chat* chat_;
  const Binding& binding_;
  const Contract& contract_;
  const Checks& checks_;
  PlanningReport& report_;
  std::vector<Message> messages_;
  std::optional<intent::TilePlan> lastPlan_;
  std::string input_;  ///< That refuted the latest answer.
};

/// Each is a new file, since a person may have worked on an earlier one.
Diagnostic handOver(const std::string& text, const std::filesystem::path& folder, PlanningReport& report) {
  const std::string path = nameSession(folder).string() + ".plan";
  try {
    createDirectories(folder);
    writeFile(path, text);
  } catch (const Error& error) {
    return {.severity = Severity::Warning,
            .code = "session_not_saved",
            .message = fmt::format("there is no hand-off file: {}", error.what()),
            .suggestedFix = "pass --session-root DIR"};
  }
  report.handOff = path;
  return {.severity = Severity::Note,
          .code = "plan_handed_off",
          .message = fmt::format("{} has what was tried", path),
          .suggestedFix = "complete the plan there, and pass the file with --plan"};
}

}  // namespace

Planner::Planner(const Settings& settings) {
  for (const Service& service : services()) {
    std::string key = takeKey(service.keyVariable);
    if (service.name != settings.provider) continue;
    if (key.size() >= kLeastSecret && (settings.url + ' ' + settings.model).find(key) != std::string::npos) {
      throw Error(Failure::BadInput,
                  Diagnostic{.code = "bad_usage",
                             .message = "the key is on the command line, which is recorded",
                             .suggestedFix = fmt::format("give it only in {}", service.keyVariable)});
    }
    chat_.emplace(Chat{service, Endpoint::parse(settings.url.empty() ? service.url : settings.url),
                       settings.model.empty() ? service.model : settings.model, std::move(key), settings.timeout,
                       settings.announce});
  }
}

intent::Theorem Planner::plan(const Binding& binding, const Contract& contract, const Checks& checks,
                              const std::filesystem::path& handOffs, PlanningReport& report) const {
  report = chat_ ? PlanningReport{std::string(chat_->service.name), chat_->model, chat_->endpoint.shown}
                 : PlanningReport{kOffline, kSearch};
  Dialogue dialogue(chat_ ? &*chat_ : nullptr, binding, contract, checks, report);
  const runtime::Cache cache;
  const std::string name =
      Hasher().add(contract.hash).add(report.provider).add(report.model).add(report.endpoint).digest() + ".plan";
  if (const std::optional<runtime::Cache::Entry> entry = cache.find(name)) {
    if (std::optional<intent::Theorem> theorem = dialogue.recall(entry->contents)) {
      report.isCached = true;
      return std::move(*theorem);
    }
  }
  try {
    intent::Theorem theorem = dialogue.hold();
    cache.store(name, report.plan);
    return theorem;
  } catch (const Error& error) {
    if (report.calls.empty() || error.failure() == Failure::BadInput || error.failure() == Failure::Internal) throw;
    std::vector<Diagnostic> diagnostics = error.diagnostics();
    diagnostics.push_back(handOver(dialogue.handOff(), handOffs, report));
    throw Error(error.failure(), std::move(diagnostics));
  }
}

intent::Theorem checkPlanFile(const Binding& binding, const std::filesystem::path& path, const Checks& checks,
                              PlanningReport& report) {
  const Origin origin{.location = {path.string()}};
  std::string input;
  return accept(judge(binding, readPlanFile(path, binding), origin, checks), binding, origin, report, input);
}

}  // namespace rewarp::port::planner
