#include "port/verify/checker.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <numeric>

#include "ir/walk.h"
#include "port/verify/compare.h"
#include "port/verify/execute.h"
#include "port/verify/remote_backend.h"

namespace rewarp::port {
namespace {

using Kind = CaseResult::Kind;
using Status = CaseResult::Status;

/// Each block size is another compilation.
constexpr size_t kMaxBlockSizes = 3;
/// A number in every dtype, and an unlikely result: a back end that stores a zero, or fails to, cannot hide behind it.
constexpr int kPoison = 0x5b;

std::unique_ptr<Workload> generateAt(const Binding& binding, const SymbolValues& values, uint64_t seed) {
  Tensors tensors(binding.spec(), values, {.seed = seed, .sharing = Sharing::WithChildren, .generatedOnly = true});
  for (const Tensor& tensor : tensors) {
    if (!tensor.initialized) std::memset(tensor.data, kPoison, tensor.type.bytes());
  }
  return std::make_unique<Workload>(binding, values, std::move(tensors));
}

/// The first op whose result may differ between back ends.
const ir::Op* findMathsFunction(const ir::Kernel& kernel) {
  const ir::Op* found = nullptr;
  ir::walk(kernel, kernel.body, [&](ir::OpId id) {
    if (!found && kernel[id].has(ir::Maths)) found = &kernel[id];
  });
  return found;
}

void explainMismatch(Diagnostic& diagnostic, const Reference& reference, DataType dtype, const VerifyOptions& options) {
  if (!reference.result.diagnostics.empty()) {
    diagnostic.suggestedFix = "a fault that is only a warning here may be the cause: mend it first";
    return;
  }
  diagnostic.suggestedFix = reference.whole ? "report it as a bug in rewarp"
                                            : "look for a fault in the other blocks with --backend reference";
  const Binding& binding = reference.workload->binding;
  if (options.departures) diagnostic.related = options.departures();
  if (const ir::Op* maths = findMathsFunction(binding.kernel())) {
    diagnostic.related.push_back(
        {binding.program().resolve(maths->location),
         "a maths function such as this may differ in its last bits, as it does between GPUs"});
  }
  if (diagnostic.related.empty()) return;
  diagnostic.suggestedFix = fmt::format(
      "{}; only if that cannot explain the difference, {}",
      isFloat(dtype) ? "where the kernel magnifies that, raise verification.tolerance"
                     : "that can move a result by a step, as at a quantiser's tie: use inputs that are far from one",
      diagnostic.suggestedFix);
}

}  // namespace

Checker::Checker(const Binding& binding, const runtime::Backend& backend, const VerifyOptions& options)
    : binding_(binding), backend_(backend), options_(options), sizes_(binding.spec()) {
  report_.backend = backend.name();
  report_.executedOn = "the reference interpreter";
  report_.comparedWithInterpreter = backend.name() != "reference";
  if (report_.comparedWithInterpreter) {
    pipeline_ = backend.createPipeline(binding.sharedProgram(), binding.kernelIndex(), options.compile);
  }
}

bool Checker::failed() const {
  return std::ranges::count(report_.diagnostics, Severity::Error, &Diagnostic::severity) != 0;
}

std::unique_ptr<Workload> Checker::generate(const Size& size) const {
  try {
    return generateAt(binding_, sizes_.valuesAt(size), options_.data.seed);
  } catch (const Error& error) {
    if (error.failure() != Failure::BadInput) throw;
    return nullptr;
  }
}

std::unique_ptr<Workload> Checker::remake(const CaseResult& result, const SymbolValues& values) const {
  return result.kind == Kind::User ? Workload::ofSpec(binding_, options_.data)
                                   : generateAt(binding_, values, options_.data.seed);
}

std::future<runtime::Artifact> Checker::prepare(const Workload& workload) {
  compiledBlocks_.push_back(workload.launch.block);
  return std::async(std::launch::async, [this, &workload] { return pipeline_->prepare(workload.launch); });
}

CaseResult& Checker::record(Kind kind, const Size& size, const Workload* workload, const Reference* reference) {
  CaseResult& result = report_.cases.emplace_back(CaseResult{.kind = kind});
  for (size_t axis = 0; axis < size.size(); ++axis) result.symbols.emplace_back(sizes_.name(axis), size[axis]);
  if (workload == nullptr) {
    result.detail = "the launch is illegal at this size";
    return result;
  }
  for (const Tensor& tensor : workload->tensors) result.tensors.emplace_back(tensor.name, tensor.type);
  result.blocks = workload->launch.grid.count();
  result.blocksInterpreted = reference->finished() ? reference->result.blocksFinished : 0;
  result.operations = reference->result.operations;
  return result;
}

void Checker::compare(CaseResult& result, Workload& workload, const Reference& reference) {
  const size_t before = report_.diagnostics.size();
  report_.executedOn = backend_.status().description;
  try {
    std::string reply = execute(
        backend_, options_, [&] { return remake(result, workload.values); },
        [&](const Watchdog&) {
          pipeline_->run(workload.launch);
          return packSubstitution(*pipeline_);
        });
    if (result.kind == Kind::User) unpackSubstitution(reply, report_.artifact);
    if (reference.finished()) compareTensors(result, workload, reference);
  } catch (const Error& error) {
    // A back end that needs a proof for each shape may have one for the user's, and none for this.
    if (const std::string& code = error.diagnostics().front().code;
        result.kind != Kind::User && (code == "no_intent" || code == "unsupported_plan")) {
      result.status = Status::Skipped;
      result.detail = error.what();
      return;
    }
    if (error.failure() != Failure::KernelFault) throw;
    for (const Diagnostic& diagnostic : error.diagnostics()) add(diagnostic);
  }
  for (size_t i = before; i < report_.diagnostics.size() && result.kind != Kind::User; ++i) {
    report_.diagnostics[i].message += fmt::format(" (with {}, on generated data)", result.describeSize());
  }
  result.status = report_.diagnostics.size() > before ? Status::Failed
                  : reference.finished()              ? Status::Passed
                                                      : Status::Skipped;
}

void Checker::compareTensors(CaseResult& result, const Workload& workload, const Reference& reference) {
  const size_t count = std::clamp<uint64_t>(options_.budget / 10 / (reference.result.operations + 1), 3, 32);
  const Schedules schedules = [&](size_t number) -> std::unique_ptr<Workload> {
    if (number == count) return nullptr;
    interpreter::Options schedule{.seed = number + 1, .operationBudget = 2 * options_.budget};
    // A seed mixes only neighbouring blocks. Running them backwards swaps every pair, and comes last because a block
    // that waits for earlier ones may not finish then.
    if (number + 1 == count) {
      schedule.blocks.resize(workload.launch.grid.count());
      std::iota(schedule.blocks.rbegin(), schedule.blocks.rend(), 0);
    }
    Reference other = interpretWith(*remake(result, workload.values), options_, std::move(schedule));
    return other.finished() ? std::move(other.workload) : nullptr;
  };

  options_.progress("comparing");
  for (size_t i = 0; i < workload.tensors.size(); ++i) {
    const Tensor& got = workload.tensors[i];
    const bool isOutput = binding_.spec().tensors[i].isOutput();
    if (!isOutput && (mayChange(binding_.spec(), i) ||
                      std::memcmp(got.data, reference.workload->tensors[i].data, got.type.bytes()) == 0)) {
      continue;
    }
    const OutputCheck& check = result.outputs.emplace_back(port::compare(reference, i, got, schedules));
    if (check.mismatches == 0) continue;
    Diagnostic mismatch{
        .code = "result_mismatch",
        .message = fmt::format("{} differs from the interpreter in {} of {} elements of `{}`: {}", backend_.name(),
                               check.mismatches, check.elements, check.name, fmt::join(check.firstMismatches, "; ")),
        .location = binding_.program().resolve(binding_.kernel().location)};
    explainMismatch(mismatch, reference, got.type.dtype, options_);
    add(std::move(mismatch));
  }
}

void Checker::checkGenerated(Kind kind, const Size& size, Workload& workload, const Reference& reference) {
  CaseResult& result = record(kind, size, &workload, &reference);
  result.status = Status::Interpreted;
  if (!pipeline_) return;
  if (std::ranges::count(compiledBlocks_, workload.launch.block) == 0) {
    if (compiledBlocks_.size() == kMaxBlockSizes) {
      result.detail = "it would need code for yet another block size";
      return;
    }
    compiledBlocks_.push_back(workload.launch.block);
    options_.progress(fmt::format("compiling for {}", result.describeSize()));
  }
  pipeline_->prepare(workload.launch);
  compare(result, workload, reference);
}

}  // namespace rewarp::port
