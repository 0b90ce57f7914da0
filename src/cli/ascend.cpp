#include "cli/ascend.h"

#include <fmt/core.h>

#include <algorithm>

#include "backend/ascendc/backend.h"
#include "backend/ascendc/project/project.h"
#include "backend/catalog/bridge.h"
#include "backend/tilelang/generate.h"
#include "backend/tilelang/project.h"
#include "port/verify/compare.h"
#include "port/verify/reference.h"
#include "port/verify/sizes.h"

namespace rewarp::cli {
namespace {

using ascendc::Case;
using ascendc::Operator;

constexpr size_t kMostCases = 6;
/// The operations of a case beside the user's own: what to aim at, and the most.
constexpr double kSmallCost = 300'000;
constexpr uint64_t kSmallBudget = 3'000'000;

DataType dataTypeOf(ir::Type type) {
  return isFloat(type) ? parseDataType(nameOf(type)).value_or(DataType::UInt8) : DataType::UInt8;
}

/// Sees launches as the back end does, so that the project has the very files that run.
class CaseMaker {
 public:
  CaseMaker(const port::Binding& binding, const port::RunOptions& options, ascendc::Porter port)
      : binding_(binding),
        backend_(catalog::createBridge(ascendc::createRecorder(
            [this](Operator op, Case launch) { latest_ = {std::move(op), std::move(launch)}; }, std::move(port)))),
        pipeline_(backend_->createPipeline(binding.sharedProgram(), binding.kernelIndex(), options.compile)) {}

  std::pair<Operator, Case> record(const port::Workload& workload) {
    latest_.reset();
    pipeline_->run(workload.launch);
    if (!latest_) usageError("the launch has no blocks, so there is nothing to port");
    return std::move(*latest_);
  }

  /// Leaves out a tensor that depends on the order of atomics in more than its rounding.
  void addAnswers(Case& launch, const port::Reference& reference) {
    const auto [op, after] = record(*reference.workload);
    const auto isArbitrary = [](const interpreter::BufferEffects& effects) {
      return effects.order == interpreter::OrderDependence::Arbitrary ||
             std::ranges::any_of(effects.written, &interpreter::WrittenRange::undefined);
    };
    for (size_t i = 0; i < op.parameters.size(); ++i) {
      const Case::Argument& argument = after.arguments[i];
      const std::optional<size_t> tensor = i < binding_.parameters().size() ? binding_.tensorAt(i) : std::nullopt;
      if (!op.parameters[i].isWritten || !argument.memory) continue;
      if (tensor ? isArbitrary(reference.result.buffers[*tensor])
                 : std::ranges::any_of(reference.result.buffers, isArbitrary) ||
                       std::ranges::any_of(reference.result.globals, isArbitrary)) {
        continue;
      }
      const DataType type =
          tensor ? reference.workload->tensors[*tensor].type.dtype : dataTypeOf(op.parameters[i].type);
      const auto [atol, rtol] = port::toleranceFor(binding_.spec().verification, type);
      launch.answers.push_back(
          {i, type, atol, rtol, after.memories[*argument.memory].substr(argument.offset, argument.size)});
    }
  }

 private:
  const port::Binding& binding_;
  std::optional<std::pair<Operator, Case>> latest_;
  const std::unique_ptr<runtime::Backend> backend_;
  const std::unique_ptr<runtime::Pipeline> pipeline_;
};

std::vector<port::Size> smallSizes(const port::Sizes& sizes, double cost) {
  const port::Size base = sizes.shrink(sizes.user(), std::max(1.0, cost / kSmallCost));
  std::vector<port::Size> all{base};
  for (size_t axis = 0; axis < base.size(); ++axis) {
    const std::vector<int64_t> values = sizes.edgeValues(axis, base[axis]);
    for (size_t i = 0; i < values.size(); i += 2) all.emplace_back(base)[axis] = values[i];
  }
  std::erase(all, sizes.user());
  return all;
}

/// Those at which the kernel has no fault, and is ported to the same files.
void addSmallCases(std::vector<Case>& cases, CaseMaker& maker, const Operator& op, const Launcher& launcher,
                   double cost) {
  const port::Binding& binding = launcher.binding();
  const port::Sizes sizes(binding.spec());
  for (const port::Size& size : smallSizes(sizes, cost)) {
    if (cases.size() == kMostCases) return;
    try {
      const port::SymbolValues values = sizes.valuesAt(size);
      const port::Workload input(
          binding, values,
          port::Tensors(binding.spec(), values, {.seed = launcher.options().data.seed, .generatedOnly = true}));
      const port::Reference reference = port::interpretWhole(input, launcher.options(), kSmallBudget);
      if (!reference.finished()) continue;
      auto [other, launch] = maker.record(input);
      if (other.source != op.source || other.files != op.files) continue;
      maker.addAnswers(launch, reference);
      cases.push_back(std::move(launch));
    } catch (const Error& error) {
      if (error.failure() == Failure::Internal) throw;
    }
  }
}

std::string verdictOf(const port::VerificationReport* report) {
  if (report == nullptr) return "These files have been neither compiled nor run.";
  return fmt::format(
      "These files have run on: {}. {}", report->executedOn,
      report->level() == "compiles_only"
          ? "No result could be compared."
          : "The results that were compared agree with the CUDA kernel's; verification_report.json has them.");
}

ascendc::Porter porterOf(const RunFlags& flags) { return flags.isTileLang() ? tilelang::portToCpu : ascendc::Porter(); }

}  // namespace

std::vector<RelatedLocation> departuresOfAscendPort(const RunFlags& flags, const Launcher& launcher) {
  Operator op = portToAscend(flags, launcher).first;
  for (const Diagnostic& caveat : op.caveats) op.roundings.push_back({caveat.location, caveat.message});
  return std::move(op.roundings);
}

std::pair<Operator, Case> portToAscend(const RunFlags& flags, const Launcher& launcher) {
  return CaseMaker(launcher.binding(), launcher.options(), porterOf(flags))
      .record(*port::Workload::ofSpec(launcher.binding(), launcher.options().data));
}

port::VerificationReport reportOfScaffold(Launcher& launcher) {
  return {.backend = "ascendc",
          .executedOn = "nothing",
          .comparedWithInterpreter = false,
          .cases = {{.detail = "the target is scaffold", .blocks = launcher.record().plan->geometry.grid.count()}}};
}

std::string finishAscendPort(const RunFlags& flags, Launcher& launcher, const port::VerificationReport* report,
                             Console& console) {
  const std::unique_ptr<port::Workload> input = port::Workload::ofSpec(launcher.binding(), launcher.options().data);
  CaseMaker maker(launcher.binding(), launcher.options(), porterOf(flags));
  auto [op, launch] = maker.record(*input);
  console.add(op.caveats);
  if (op.architecture != ascendc::kSimtArchitecture) launcher.record().plan->strategy = "tile_plan";
  std::string text = row("ported as", fmt::format("{}: {}", op.architecture, op.summary));
  if (flags.record.out.empty()) return text;

  console.progress("writing the project");
  const port::Reference reference = port::interpretWhole(*input, launcher.options(), flags.budget);
  if (reference.result.hasErrors()) throw Error(Failure::KernelFault, reference.result.diagnostics);
  if (reference.finished()) {
    maker.addAnswers(launch, reference);
  } else {
    console.add({.severity = Severity::Warning,
                 .code = "unchecked_output",
                 .message = "the project's first case has no answers, as it exceeds the interpreter's budget",
                 .suggestedFix = "raise --budget"});
  }
  std::vector<Case> cases{std::move(launch)};
  if (!op.isForOneShape && !flags.noEdgeCases) addSmallCases(cases, maker, op, launcher, reference.cost);
  if (flags.isTileLang()) {
    const size_t known = op.caveats.size();
    op = CaseMaker(launcher.binding(), launcher.options(), tilelang::portToAll).record(*input).first;
    for (const Diagnostic& caveat : std::span(op.caveats).subspan(known)) console.add(caveat);
    for (const std::string& state : tilelang::writeProject(op, cases, report->executedOn, flags.record.out))
      text += row("for Ascend", state);
  } else {
    ascendc::writeProject(op, cases, verdictOf(report), flags.record.out);
  }
  return text + row("project has", counted(cases.size(), "test case"));
}

}  // namespace rewarp::cli
