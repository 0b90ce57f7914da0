#include "port/verify/verify.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "ir/walk.h"
#include "port/contract/accesses.h"
#include "port/verify/checker.h"
#include "port/verify/compare.h"
#include "port/verify/generated.h"

namespace rewarp::port {
namespace {

using interpreter::OrderDependence;
using interpreter::Outcome;
using Status = CaseResult::Status;

/// The user's launch: whole if the budget allows it, and otherwise in part.
Reference interpretAffordably(const Workload& input, const VerifyOptions& options) {
  Reference whole = interpretWhole(input, options, options.budget);
  if (whole.result.outcome != Outcome::BudgetExpired || whole.result.blocksFinished == 0) return whole;

  Reference sample = interpretSample(input, options, options.budget, whole.cost);
  // The first blocks may have been dearer than the rest.
  if (sample.finished() && !sample.whole && sample.cost <= options.budget && whole.result.operations < options.budget) {
    Reference again = interpretWith(input, options, {.operationBudget = options.budget});
    if (again.result.outcome != Outcome::BudgetExpired) return again;
  }
  if (!sample.whole) sample.cost = std::max(sample.cost, whole.cost);
  return sample;
}

std::string describeOrder(const OutputCheck& output, bool compared) {
  std::string subject =
      fmt::format("{} on the order of atomics",
                  output.order == OrderDependence::Rounding ? "its rounding depends" : "it may depend");
  if (!compared) return subject;
  switch (output.method) {
    case Method::Elementwise: return subject + "; it was compared element by element";
    case Method::Multiset: return subject + "; it was compared as a multiset";
    case Method::Spread:
      return subject + fmt::format("; the tolerance was widened by {:.2g}, as the interpreter's own schedules differ",
                                   output.slack);
    case Method::None: break;
  }
  return subject + ", and the interpreter's own schedules have nothing in common";
}

/// Says what a reader of "passed" would wrongly take for granted.
void qualify(Checker& checker, const Reference& reference) {
  VerificationReport& report = checker.report();
  const Binding& binding = checker.binding();
  const CaseResult& user = report.cases.front();
  const auto remark = [&](Severity severity, const std::string& tensor, const char* code, const std::string& message) {
    Diagnostic diagnostic = binding.spec().tensors[*binding.spec().findTensor(tensor)].origin.diagnostic(code, message);
    diagnostic.severity = severity;
    checker.add(std::move(diagnostic));
  };

  for (const OutputCheck& output : user.outputs) {
    const Access access = binding.spec().tensors[*binding.spec().findTensor(output.name)].access;
    if (output.unwritten > 0 && access == Access::Write) {
      remark(Severity::Warning, output.name, "unwritten_output",
             fmt::format("the kernel never writes {} of its {} elements", output.unwritten, output.elements));
    }
    if (output.undefined > 0) {
      const std::string elements =
          fmt::format("{} of {} elements, which hold copies of unwritten bytes", output.undefined, output.elements);
      report.unchecked.push_back(fmt::format("{}: {}", output.name, elements));
      remark(Severity::Warning, output.name, "undefined_output",
             elements + ", are junk unless they are a struct's padding");
    }
    if (output.order != OrderDependence::None) {
      const bool lenient = output.method == Method::Spread || output.method == Method::None;
      remark(lenient ? Severity::Warning : Severity::Note, output.name, "order_dependent",
             describeOrder(output, report.comparedWithInterpreter && reference.whole));
    }
    if (output.unchecked == 0) continue;
    report.unchecked.push_back(
        fmt::format("{}: {} of {} elements, which {}", output.name, output.unchecked, output.elements,
                    reference.whole ? "depend on the order of atomics" : "depend on blocks outside the sample"));
    if (output.compared == 0)
      remark(Severity::Warning, output.name, "unchecked_output", "none of it was compared at this size");
  }
  if (!report.comparedWithInterpreter) return;

  for (const TensorSpec& tensor : binding.spec().tensors) {
    if (reference.finished() || !tensor.isOutput()) continue;
    report.unchecked.push_back(fmt::format("{}: all of it, as {}", tensor.name, user.detail));
    remark(Severity::Warning, tensor.name, "unchecked_output",
           "none of it was compared at this size, as " + user.detail);
  }
  for (uint32_t i = 0; i < reference.result.globals.size(); ++i) {
    if (reference.result.globals[i].written.empty() || tensorOf(binding, {analysis::Object::Kind::Global, i})) continue;
    report.unchecked.push_back(binding.program().globals[i].name + ": a variable that no output tensor is bound to");
  }
  if (ir::anyOp(binding.kernel(), binding.kernel().body,
                [](const ir::Op& op) { return op.opcode == ir::Opcode::Print; })) {
    report.unchecked.emplace_back("the text of printf");
  }
}

/// Returns the launch as the back end left it.
std::unique_ptr<Workload> checkUserLaunch(Checker& checker, Reference& reference) {
  const VerifyOptions& options = checker.options();
  const bool compiled = checker.report().comparedWithInterpreter;
  options.progress("making the data");
  std::unique_ptr<Workload> workload = Workload::ofSpec(checker.binding(), options.data);

  std::future<runtime::Artifact> artifact;
  if (compiled) {
    artifact = checker.prepare(*workload);
    reference = interpretAffordably(*workload, options);
  } else {
    workload->launch.print = options.print;
    reference = interpretWith(*workload, options, {.timeout = options.timeout});
  }
  requireInputsUnwritten(checker.binding(), reference);
  for (const Diagnostic& diagnostic : reference.result.diagnostics) checker.add(diagnostic);

  CaseResult& result = checker.record(CaseResult::Kind::User, checker.sizes().user(), workload.get(), &reference);
  if (reference.result.hasErrors()) {
    if (compiled) options.print(reference.printed);
    result.status = Status::Failed;
    return nullptr;
  }
  if (!compiled) {
    result.status = Status::Interpreted;
    for (size_t i = 0; i < workload->tensors.size(); ++i) {
      if (checker.binding().spec().tensors[i].isOutput()) result.outputs.push_back(survey(reference, i));
    }
    return std::move(reference.workload);
  }

  if (reference.result.outcome == Outcome::BudgetExpired) {
    const ir::Kernel& kernel = checker.binding().kernel();
    const auto joinsBlocks = [](const ir::Op& op) { return op.opcode == ir::Opcode::GridBarrier; };
    result.detail = ir::anyOp(kernel, kernel.body, joinsBlocks)
                        ? "its blocks wait for each other, and together exceed the interpreter's budget"
                        : "one block exceeds the interpreter's budget";
  }
  if (reference.result.outcome == Outcome::NeedsAllBlocks)
    result.detail = "a sample of its blocks cannot run without the rest";
  options.progress("compiling");
  checker.report().artifact = artifact.get();
  workload->launch.print = options.print;
  checker.compare(result, *workload, reference);
  return workload;
}

/// The user's tolerance binds a replacement too, though the order of its sums is free.
Verification verifyOwnCode(const Checker& failed, const runtime::Backend& backend, Diagnostic mismatch,
                           runtime::Substitution substitution) {
  VerifyOptions options = failed.options();
  options.compile.substitute = runtime::Substitute::Never;
  Verification own = verify(failed.binding(), backend, options);
  if (!own.report.passed) return own;
  substitution.reason = std::exchange(substitution.replacement, "") + " misses the tolerance";
  own.report.diagnostics.push_back(
      {.severity = Severity::Warning,
       .code = "substitution_rejected",
       .message = fmt::format("the kernel's own code ran, because {}: {}", substitution.reason, mismatch.message),
       .location = std::move(mismatch.location),
       .suggestedFix = "raise verification.tolerance, or turn substitution off wherever this kernel runs"});
  own.report.artifact.substitution = std::move(substitution);
  return own;
}

}  // namespace

Verification verify(const Binding& binding, const runtime::Backend& backend, const VerifyOptions& options) {
  binding.requireComplete();
  Checker checker(binding, backend, options);
  Reference reference;
  std::unique_ptr<Workload> results = checkUserLaunch(checker, reference);
  const VerificationReport& report = checker.report();
  const auto mismatch = std::ranges::find(report.diagnostics, "result_mismatch", &Diagnostic::code);
  if (const auto& substitution = report.artifact.substitution;
      substitution && !substitution->replacement.empty() && mismatch != report.diagnostics.end() &&
      options.compile.substitute != runtime::Substitute::Always) {
    return verifyOwnCode(checker, backend, *mismatch, *substitution);
  }
  if (!checker.failed()) {
    qualify(checker, reference);
    reference.workload.reset();
    if (!reference.whole || !reference.finished()) checkReducedSize(checker, reference.cost);
  }
  if (!checker.failed() && options.edgeCases) checkEdgeCases(checker, reference.cost);

  if (const VerificationSpec& asked = binding.spec().verification; asked.reference != "golden") {
    Diagnostic note = asked.origin.diagnostic(
        "reference_replaced", fmt::format("the interpreter takes the place of the reference `{}`", asked.reference));
    note.severity = Severity::Note;
    checker.add(std::move(note));
  }
  checker.report().passed = !checker.failed();
  if (checker.failed()) results.reset();
  return {std::move(checker.report()), std::move(results)};
}

}  // namespace rewarp::port
