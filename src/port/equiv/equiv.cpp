#include "port/equiv/equiv.h"

#include <fmt/core.h>

#include <algorithm>

#include "port/contract/recognize.h"
#include "port/verify/compare.h"

namespace rewarp::port {
namespace {

using Verdict = EquivReport::Verdict;

bool haveSameLayout(const TensorType& a, const TensorType& b) {
  const bool bothFlat = a.isContiguous() && b.isContiguous() && a.count() == b.count();
  return a.dtype == b.dtype && (bothFlat || (a.shape == b.shape && a.strides == b.strides));
}

std::string describe(const TensorType& type) {
  return fmt::format("{}{}{}", nameOf(type.dtype), formatShape(type.shape),
                     type.isContiguous() ? "" : " with strides " + formatShape(type.strides));
}

void requireMatchingTensors(const Spec& first, const Spec& second) {
  if (std::ranges::none_of(first.tensors, &TensorSpec::isOutput)) {
    Origin{.location = {first.path}}.fail("tensor_mismatch", "the spec has no output to compare");
  }
  for (size_t i = 0; i < first.tensors.size(); ++i) {
    const TensorSpec& ours = first.tensors[i];
    const std::optional<size_t> index = second.findTensor(ours.name);
    if (mayChange(first, i) && !(index && mayChange(second, *index))) {
      ours.origin.fail("tensor_mismatch", fmt::format("the second spec has no output `{}`", ours.name),
                       "give the tensor one name in both specs; `arguments` binds it to a parameter of another name");
    }
    if (!index) continue;
    const TensorType ourType = TensorType::evaluate(ours, first.values());
    const TensorType theirType = TensorType::evaluate(second.tensors[*index], second.values());
    if (haveSameLayout(ourType, theirType)) continue;
    second.tensors[*index].origin.fail("tensor_mismatch", fmt::format("it is {} here, and {} in the first spec",
                                                                      describe(theirType), describe(ourType)));
  }
}

/// A proof takes each parameter for memory of its own.
bool sharesOutput(const intent::Shape& shape, const Binding& binding) {
  for (size_t i = 0; i < shape.arguments.size(); ++i) {
    const std::optional<size_t> tensor = binding.tensorAt(i);
    if (!tensor || !binding.spec().tensors[*tensor].isOutput()) continue;
    const auto isSame = [&](const auto& other) { return other.bytes && other.bits == shape.arguments[i].bits; };
    if (std::ranges::count_if(shape.arguments, isSame) > 1) return true;
  }
  return false;
}

class Comparison {
 public:
  Comparison(const Binding& first, const Binding& second, const EquivOptions& options)
      : first_(first), second_(second), options_(options) {}

  EquivReport run() {
    options_.run.progress("proving");
    const std::optional<intent::Counterexample> counterexample = prove();
    if (report_.verdict == Verdict::Proved) {
      // A proof knows nothing of which tensors the spec leaves unwritten, or declares as read.
      std::unique_ptr<Workload> input = generate(first_, first_.spec().values(), distributions().front(), seed());
      runBoth(input, distributions().front());
      return std::move(report_);
    }
    if (counterexample) confirm(*counterexample);
    for (const Distribution& distribution : distributions()) {
      if (report_.verdict == Verdict::Tested) test(distribution);
    }
    if (report_.verdict == Verdict::Tested && report_.agreed.empty()) {
      throw Error(
          Failure::Unsupported,
          Diagnostic{
              .code = "order_dependent",
              .message = "the results differ only where the order of atomics decides them, so they cannot be compared",
              .location = first_.program().resolve(first_.kernel().location)});
    }
    return std::move(report_);
  }

 private:
  struct Runs {
    Reference first;
    Reference second;
  };

  uint64_t seed() const { return options_.run.data.seed; }

  std::optional<intent::Counterexample> prove() {
    std::vector<intent::Shape> shapes;
    for (const Binding* side : {&first_, &second_}) {
      auto launch = shapeOf(*side, side->spec().values());
      if (const auto* obstacle = std::get_if<intent::Obstacle>(&launch)) return giveUp(*side, *obstacle);
      shapes.push_back(std::get<intent::Shape>(std::move(launch)));
      if (sharesOutput(shapes.back(), *side)) {
        return giveUp(*side, {"an output shares its memory with another parameter", side->kernel().location});
      }
    }
    std::vector<std::optional<uint32_t>> partners(shapes[1].arguments.size());
    for (size_t i = 0; i < partners.size(); ++i) partners[i] = partnerOf(i, shapes[0], shapes[1]);

    auto result =
        intent::proveEquivalent({first_.kernel(), shapes[0]}, {second_.kernel(), shapes[1]}, partners, options_.proof);
    if (auto* counterexample = std::get_if<intent::Counterexample>(&result)) return std::move(*counterexample);
    if (const auto* side = std::get_if<intent::SideObstacle>(&result)) {
      return giveUp(side->inSecond ? second_ : first_, side->obstacle);
    }
    const auto& equivalence = std::get<intent::Equivalence>(result);
    report_ = {Verdict::Proved, equivalence.isExact, equivalence.errorProbability,
               locate(first_.program(), equivalence.first), locate(second_.program(), equivalence.second)};
    return std::nullopt;
  }

  std::nullopt_t giveUp(const Binding& side, const intent::Obstacle& obstacle) {
    report_.obstacle = locate(side.program(), obstacle);
    return std::nullopt;
  }

  /// The first kernel's parameter that gets the same tensor, or the same scalar under the same name or expression.
  std::optional<uint32_t> partnerOf(size_t theirs, const intent::Shape& first, const intent::Shape& second) const {
    const auto tensorName = [](const Binding& side, size_t i) {
      return side.tensorAt(i) ? side.spec().tensors[*side.tensorAt(i)].name : "";
    };
    const auto scalarText = [](const Binding& side, size_t i) {
      const std::vector<Recipe::Scalar>& scalars = side.parameters()[i].scalars;
      return scalars.size() == 1 ? fmt::format("{} {}", nameOf(scalars[0].type), scalars[0].value.text()) : "";
    };
    for (uint32_t ours = 0; ours < first.arguments.size(); ++ours) {
      const intent::Shape::Argument& a = first.arguments[ours];
      const intent::Shape::Argument& b = second.arguments[theirs];
      if (a.element && tensorName(first_, ours) == tensorName(second_, theirs)) return ours;
      if (!a.bytes && !b.bytes && a.bits == b.bits && scalarText(first_, ours) == scalarText(second_, theirs))
        return ours;
    }
    return std::nullopt;
  }

  /// The second kernel's launch, on the data of the first's.
  std::unique_ptr<Workload> mirror(const Workload& input) const {
    const SymbolValues values = second_.spec().values();
    Tensors tensors(second_.spec(), values, {.seed = seed()});
    for (const Tensor& tensor : tensors) {
      const Tensor* ours = findTensor(input.tensors, tensor.name);
      if (ours != nullptr && ours->initialized) std::copy_n(ours->data, ours->type.bytes(), tensor.data);
    }
    return std::make_unique<Workload>(second_, values, std::move(tensors));
  }

  /// None if a run does not finish; the report then says why, and takes `input` if that shows a fault.
  std::optional<Runs> runBoth(std::unique_ptr<Workload>& input, const Distribution& distribution) {
    const bool isOwn = &distribution == &distributions().front();
    Runs runs;
    for (Reference* run : {&runs.first, &runs.second}) {
      const bool isFirst = run == &runs.first;
      *run = interpretWhole(isFirst ? *input : *mirror(*input), options_.run, options_.run.budget);
      const Binding& side = isFirst ? first_ : second_;
      requireInputsUnwritten(side, *run);
      // What the first kernel cannot take is no input to compare on.
      const bool isFault = run->result.hasErrors() && (isOwn || !isFirst);
      if (isOwn || isFault) {
        report_.diagnostics.insert(report_.diagnostics.end(), run->result.diagnostics.begin(),
                                   run->result.diagnostics.end());
      }
      if (run->finished()) continue;
      if (isFault) {
        report_.verdict = Verdict::Faulted;
        report_.refutation.input = std::move(input);
      } else if (report_.verdict != Verdict::Proved) {
        skip(side, *run, distribution);
      }
      return std::nullopt;
    }
    return runs;
  }

  void skip(const Binding& side, const Reference& run, const Distribution& distribution) {
    const SourceLocation location = side.program().resolve(side.kernel().location);
    if (&distribution == &distributions().front()) {
      throw Error(Failure::Unsupported,
                  Diagnostic{.code = "launch_too_large",
                             .message = fmt::format("there is no proof, as {}, and `{}` takes over {} operations",
                                                    report_.obstacle.reason, side.kernel().name, options_.run.budget),
                             .location = location,
                             .suggestedFix = "choose smaller sizes with --set, or raise --proof-time or --budget"});
    }
    const bool faults = run.result.hasErrors();
    report_.diagnostics.push_back(
        {.severity = Severity::Warning,
         .code = "input_skipped",
         .message = fmt::format("nothing is compared on {}: {}", distribution.name,
                                faults ? run.result.diagnostics.front().message : "the launch exceeds the budget"),
         .location = faults ? run.result.diagnostics.front().location : location});
  }

  /// Values alone would miss a zero that only one kernel stores.
  std::optional<std::string> findUnwritten(const Runs& runs) const {
    for (size_t i = 0; i < first_.spec().tensors.size(); ++i) {
      const Tensor& tensor = runs.first.workload->tensors[i];
      if (tensor.initialized) continue;
      const size_t theirs = *second_.spec().findTensor(tensor.name);
      if (runs.second.workload->tensors[theirs].initialized) continue;
      const uint64_t want = survey(runs.first, i).unwritten;
      const uint64_t got = survey(runs.second, theirs).unwritten;
      if (got != want) return fmt::format("{} has {} unwritten elements, expected {}", tensor.name, got, want);
    }
    return std::nullopt;
  }

  Rival rivalOf(const Runs& runs) const {
    return {runs.second.workload->tensors,
            [this](const Workload& other) { return resultsOf(*mirror(other), options_.run, options_.run.budget); }};
  }

  void refute(std::string mismatch, std::unique_ptr<Workload> input) {
    report_.verdict = Verdict::Refuted;
    report_.refutation = {std::move(mismatch), std::move(input)};
  }

  void confirm(const intent::Counterexample& counterexample) {
    Exhibit exhibit = realize(first_, counterexample, seed());
    report_.obstacle = {describeUnconfirmed(exhibit)};
    const std::optional<Runs> runs = runBoth(exhibit.workload, {.name = "the prover's input"});
    if (!runs) return;
    std::optional<std::string> mismatch = findUnwritten(*runs);
    if (!mismatch) mismatch = findMismatch(exhibit, counterexample, runs->first, rivalOf(*runs), options_.run);
    if (mismatch) refute(std::move(*mismatch), std::move(exhibit.workload));
  }

  void test(const Distribution& distribution) {
    const uint64_t number = &distribution - distributions().data();
    std::unique_ptr<Workload> input = generate(first_, first_.spec().values(), distribution, seed() + number);
    const std::optional<Runs> runs = runBoth(input, distribution);
    if (!runs) return;
    std::optional<std::string> mismatch = findUnwritten(*runs);
    if (!mismatch) mismatch = findMismatch(*input, runs->first, rivalOf(*runs), options_.run);
    if (mismatch) return refute(std::move(*mismatch), std::move(input));
    if (isComparable(*input, runs->first, rivalOf(*runs), options_.run)) report_.agreed.emplace_back(distribution.name);
  }

  const Binding& first_;
  const Binding& second_;
  const EquivOptions& options_;
  EquivReport report_;
};

}  // namespace

std::string_view nameOf(Verdict verdict) {
  constexpr std::string_view kNames[] = {"proved", "tested", "refuted", "faulted"};
  return kNames[static_cast<size_t>(verdict)];
}

EquivReport compareKernels(const Binding& first, const Binding& second, const EquivOptions& options) {
  requireMatchingTensors(first.spec(), second.spec());
  return Comparison(first, second, options).run();
}

}  // namespace rewarp::port
