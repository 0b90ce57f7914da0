#include "port/equiv/trial.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "port/verify/compare.h"

namespace rewarp::port {
namespace {

using Random = std::mt19937_64;

constexpr size_t kOtherSchedules = 3;
constexpr uint64_t kPerturbations = 3;
/// A few perturbations show the scale of the rounding, not its extremes.
constexpr double kSensitivityFactor = 16;

constexpr Distribution kDistributions[] = {
    {"the spec's data", false, [](double element, Random&) { return element; }},
    {"positive values", false, [](double element, Random&) { return 1.5 + element; }},
    {"negative values", false, [](double element, Random&) { return element - 1.5; }},
    {"ties and zeros", false, [](double element, Random&) { return std::round(2 * element) + 0.0; }},
    {"small values", false, [](double element, Random&) { return element / 1024; }},
    {"large values", true, [](double element, Random&) { return element * 128; }},
    {"outliers", true, [](double element, Random& random) { return random() % 32 == 0 ? element * 0x1p24 : element; }},
    {"NaN", true, [](double element, Random& random) { return random() % 32 == 0 ? std::nan("") : element; }},
};

/// Whether the spec leaves the tensor's values open. A file is only an example of them.
bool isFree(const TensorSpec& declared) {
  return declared.init.kind == Init::Kind::File ||
         (declared.init.kind == Init::Kind::Default && declared.access != Access::Write);
}

bool allows(const TensorSpec& declared, Number value, const SymbolValues& values) {
  const std::vector<Expression>& bounds = declared.init.values;
  if (bounds.empty()) return isFree(declared);
  if (bounds.size() == 1) return value == bounds[0].evaluate(values);
  return !declared.init.sorted && value >= bounds[0].evaluate(values) && value < bounds[1].evaluate(values);
}

/// Flips the last bit of about half the floating elements.
std::unique_ptr<Workload> perturb(const Workload& input, uint64_t seed) {
  std::unique_ptr<Workload> copy = input.clone();
  Random random(seed);
  for (const Tensor& tensor : copy->tensors) {
    if (!isFloat(tensor.type.dtype)) continue;
    for (uint64_t i = 0; i < tensor.type.count(); ++i) {
      if (std::isnormal(tensor.at(i))) tensor.data[tensor.type.offsetOf(i)] ^= static_cast<std::byte>(random() & 1);
    }
  }
  return copy;
}

/// The furthest that a finite element of the output moves under perturbations of the input.
double sensitivityOf(const Workload& input, const Rival& side, std::string_view output) {
  const Tensor& usual = *findTensor(side.results, output);
  Number furthest = 0;
  for (uint64_t seed = 0; seed < kPerturbations && isFloat(usual.type.dtype); ++seed) {
    const std::optional<Tensors> results = side.rerun(*perturb(input, seed));
    if (!results) continue;
    const Tensor& moved = *findTensor(*results, output);
    for (uint64_t i = 0; i < usual.type.count(); ++i) {
      const Number distance = std::abs(moved.at(i) - usual.at(i));
      if (std::isfinite(distance)) furthest = std::max(furthest, distance);
    }
  }
  return static_cast<double>(furthest);
}

Schedules schedulesOf(const Workload& input, const RunOptions& options) {
  return [&](size_t number) -> std::unique_ptr<Workload> {
    if (number >= kOtherSchedules) return nullptr;
    return interpretWith(input, options, {.seed = number + 1, .timeout = options.timeout}).workload;
  };
}

}  // namespace

std::span<const Distribution> distributions() { return kDistributions; }

std::unique_ptr<Workload> generate(const Binding& binding, const SymbolValues& values, const Distribution& distribution,
                                   uint64_t seed, bool generatedOnly) {
  Tensors tensors(binding.spec(), values, {.seed = seed, .generatedOnly = generatedOnly});
  Random random(seed);
  for (size_t index = 0; index < tensors.size(); ++index) {
    const TensorSpec& declared = binding.spec().tensors[index];
    const Tensor& tensor = tensors[index];
    const DataType dtype = tensor.type.dtype;
    if (!isFloat(dtype) || !isFree(declared) || (declared.init.kind == Init::Kind::File && !generatedOnly)) continue;
    for (uint64_t i = 0; i < tensor.type.count(); ++i) {
      const Number value = distribution.shape(static_cast<double>(tensor.at(i)), random);
      storeNumber(std::clamp(value, lowestOf(dtype), highestOf(dtype)), dtype, tensor.data + tensor.type.offsetOf(i));
    }
  }
  return std::make_unique<Workload>(binding, values, std::move(tensors));
}

Exhibit realize(const Binding& binding, const intent::Counterexample& counterexample, uint64_t seed) {
  const Spec& spec = binding.spec();
  const SymbolValues values = spec.values();
  Tensors tensors(spec, values, {.seed = seed});
  for (size_t i = 0; i < tensors.size(); ++i) {
    if (isFree(spec.tensors[i])) std::fill_n(tensors[i].data, tensors[i].type.bytes(), std::byte{});
  }
  bool isWhole = true;
  for (const auto& [parameter, index, bits] : counterexample.inputs) {
    const std::optional<size_t> tensor = binding.tensorAt(parameter);
    const auto* bytes = reinterpret_cast<const std::byte*>(&bits);
    if (!tensor || !allows(spec.tensors[*tensor], loadNumber(tensors[*tensor].type.dtype, bytes), values)) {
      isWhole = false;
      continue;
    }
    const Tensor& target = tensors[*tensor];
    const uint64_t size = sizeOf(target.type.dtype);
    if (static_cast<uint64_t>(index) < target.type.bytes() / size) std::memcpy(target.data + index * size, bytes, size);
  }
  return {std::make_unique<Workload>(binding, values, std::move(tensors)), isWhole};
}

std::string describeUnconfirmed(const Exhibit& exhibit) {
  return exhibit.isWhole ? "the prover finds a difference that a run does not show"
                         : "they differ on data that the spec rules out";
}

const Tensor* findTensor(const Tensors& tensors, std::string_view name) {
  const auto found = std::ranges::find(tensors, name, &Tensor::name);
  return found == tensors.end() ? nullptr : &*found;
}

std::optional<std::string> findMismatch(const Workload& input, const Reference& reference, const Rival& rival,
                                        const RunOptions& options) {
  const Schedules schedules = schedulesOf(input, options);
  const Rival own{reference.workload->tensors,
                  [&](const Workload& other) { return resultsOf(other, options, 2 * reference.result.operations); }};
  for (size_t i = 0; i < input.tensors.size(); ++i) {
    if (!mayChange(input.binding.spec(), i)) continue;
    const Tensor& theirs = *findTensor(rival.results, input.tensors[i].name);
    if (compare(reference, i, theirs, schedules).mismatches == 0) continue;
    const double slack =
        kSensitivityFactor * std::max(sensitivityOf(input, own, theirs.name), sensitivityOf(input, rival, theirs.name));
    const OutputCheck check = compare(reference, i, theirs, schedules, slack);
    if (check.mismatches > 0) return check.firstMismatches.front();
  }
  return std::nullopt;
}

std::optional<std::string> findMismatch(const Exhibit& exhibit, const intent::Counterexample& counterexample,
                                        const Reference& reference, const Rival& rival, const RunOptions& options) {
  const std::optional<size_t> output = exhibit.workload->binding.tensorAt(counterexample.first.tensor);
  if (exhibit.isWhole && output) {
    const Tensor& want = reference.workload->tensors[*output];
    const Tensor* theirs = findTensor(rival.results, want.name);
    const auto slot = static_cast<uint64_t>(counterexample.first.index);
    if (theirs != nullptr && slot < want.type.bytes() / sizeOf(want.type.dtype)) {
      if (std::optional<std::string> mismatch = compareSlot(*theirs, want, slot)) return mismatch;
    }
  }
  return findMismatch(*exhibit.workload, reference, rival, options);
}

bool isComparable(const Workload& input, const Reference& reference, const Rival& rival, const RunOptions& options) {
  for (size_t i = 0; i < input.tensors.size(); ++i) {
    if (!mayChange(input.binding.spec(), i) ||
        reference.result.buffers[i].order != interpreter::OrderDependence::Arbitrary)
      continue;
    const Tensor& theirs = *findTensor(rival.results, input.tensors[i].name);
    if (compare(reference, i, theirs, schedulesOf(input, options)).unchecked > 0) return false;
  }
  return true;
}

std::optional<Tensors> resultsOf(const Workload& input, const RunOptions& options, uint64_t budget) {
  const Reference run = interpretWith(input, options, {.operationBudget = budget});
  return run.finished() ? std::optional(std::move(run.workload->tensors)) : std::nullopt;
}

}  // namespace rewarp::port
