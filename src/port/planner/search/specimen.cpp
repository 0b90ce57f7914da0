#include "port/planner/search/specimen.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "port/contract/recognize.h"
#include "port/verify/compare.h"
#include "port/verify/reference.h"
#include "port/verify/sizes.h"

namespace rewarp::port::planner {
namespace {

constexpr uint64_t kBudget = 10'000'000;
constexpr uint64_t kMaxElements = 1 << 18;
/// For a kernel that needs multiples.
constexpr int64_t kRoundSizes[] = {8, 32, 128};
/// A centre and a radius. Logarithms and roots need the second, and an epsilon shows only beside the third.
constexpr std::pair<double, double> kKindsOfData[] = {{0, 1}, {1.5, 1}, {0, 0x1p-8}, {0, 1}};
constexpr size_t kMaxFactors = 3;

bool isFinite(const Tensor& tensor) {
  for (uint64_t i = 0; i < tensor.type.count(); ++i) {
    if (!std::isfinite(tensor.at(i))) return false;
  }
  return true;
}

/// A variable of the launch, or a product of some, with its two values.
struct Product {
  std::string text;
  double small;
  double own;
};

}  // namespace

Specimen::Specimen(const Binding& binding, const RunOptions& options, uint64_t seed)
    : binding_(binding), options_(options) {
  std::optional<SymbolValues> found = findSize();
  if (!found) return;
  values_ = std::move(*found);
  // A factor of 1, or an epsilon, would go unnoticed.
  const ir::Kernel& kernel = binding.kernel();
  for (size_t i = 0; i < kernel.parameters.size(); ++i) {
    const std::optional<size_t> symbol = binding.spec().findSymbol(kernel.parameters[i].name);
    if (symbol && isFloat(kernel.typeOf(kernel.parameters[i].value))) values_[*symbol] = 0.37 + 0.11 * i;
  }
  const auto launch = shapeOf(binding, values_);
  if (std::holds_alternative<intent::Obstacle>(launch)) return;
  shape_ = std::get<intent::Shape>(launch);

  std::mt19937_64 random(seed);
  for (const std::pair<double, double>& kind : kKindsOfData) {
    std::optional<Run> run = runAt(values_, nullptr, [&](size_t, const std::vector<int64_t>&, double) {
      return kind.first + kind.second * (static_cast<double>(random() >> 11) * 0x1p-52 - 1);
    });
    if (run && std::ranges::all_of(run->after, isFinite)) runs_.push_back(std::move(*run));
  }
}

std::optional<Specimen::Run> Specimen::runAt(const SymbolValues& values, const Tensors* start,
                                             const Change& change) const {
  const Spec& spec = binding_.spec();
  try {
    const auto isLarge = [&](const TensorSpec& tensor) {
      return TensorType::evaluate(tensor, values).count() > kMaxElements;
    };
    if (std::ranges::any_of(spec.tensors, isLarge)) return std::nullopt;
    Workload input(binding_, values,
                   start != nullptr ? start->clone() : Tensors(spec, values, {.generatedOnly = true}));
    for (size_t index = 0; change && index < spec.tensors.size(); ++index) {
      const auto& [name, type, data, initialized] = input.tensors[index];
      for (uint64_t i = 0; initialized && isFloat(type.dtype) && i < type.count(); ++i) {
        const double element = change(index, type.coordinatesOf(i), static_cast<double>(input.tensors[index].at(i)));
        storeNumber(element, type.dtype, data + type.offsetOf(i));
      }
    }
    const Reference reference = interpretWhole(input, options_, kBudget);
    if (!reference.finished()) return std::nullopt;
    for (size_t i = 0; i < spec.tensors.size(); ++i) {
      if (spec.tensors[i].access == Access::Write && survey(reference, i).unwritten != 0) return std::nullopt;
    }
    return Run{input.tensors.clone(), reference.workload->tensors.clone()};
  } catch (const Error& error) {
    if (error.failure() != Failure::BadInput) throw;
    return std::nullopt;
  }
}

std::optional<Tensors> Specimen::rerun(const Change& change) const {
  std::optional<Run> run = runAt(values_, &runs_.front().before, change);
  return run ? std::optional(std::move(run->after)) : std::nullopt;
}

std::optional<SymbolValues> Specimen::findSize() const {
  const Sizes sizes(binding_.spec());
  const auto works = [&](const Size& size) {
    try {
      return runAt(sizes.valuesAt(size), nullptr, {}).has_value();
    } catch (const Error& error) {
      if (error.failure() != Failure::BadInput) throw;
      return false;
    }
  };
  // No two are equal, so that each extent tells which parameter it is.
  Size least = sizes.user();
  for (size_t axis = 0; axis < least.size(); ++axis) least[axis] = static_cast<int64_t>(3 + axis);
  if (works(least)) return sizes.valuesAt(least);

  std::vector<Size> starts;
  for (const int64_t round : kRoundSizes) {
    for (int64_t& extent : starts.emplace_back(sizes.user())) extent = std::min(extent, round);
  }
  starts.push_back(sizes.user());
  const auto start = std::ranges::find_if(starts, works);
  if (start == starts.end()) return std::nullopt;
  Size size = *start;
  for (size_t axis = 0; axis < size.size(); ++axis) {
    for (const int64_t extent : {least[axis], kRoundSizes[0], kRoundSizes[1]}) {
      Size smaller = size;
      smaller[axis] = extent;
      if (extent < size[axis] && works(smaller)) size = smaller;
    }
  }
  return sizes.valuesAt(size);
}

std::string Specimen::nameSize(int64_t small, int64_t own) const {
  if (small == 1 && own == 1) return "1";
  const intent::TilePlan plan{.parameters = intent::planParameters(binding_.kernel(), shape_)};
  const std::vector<std::string> names = variableNames(plan);
  const std::vector<int64_t> here = shape_.values(plan);
  const std::vector<int64_t> there = std::get<intent::Shape>(shapeOf(binding_, binding_.spec().values())).values(plan);
  std::vector<Product> variables;
  for (size_t i = 0; i < names.size(); ++i) {
    const bool isSize = i < plan.parameters.size() ? !plan.parameters[i].isTensor && isInteger(plan.parameters[i].type)
                                                   : here[i] != there[i];
    if (isSize) variables.push_back({names[i], static_cast<double>(here[i]), static_cast<double>(there[i])});
  }

  std::vector<Product> products = variables;
  for (size_t factors = 1;; ++factors) {
    for (const Product& product : products) {
      if (product.small == static_cast<double>(small) && product.own == static_cast<double>(own)) return product.text;
    }
    if (factors == kMaxFactors) return std::to_string(own);
    std::vector<Product> longer;
    for (const Product& a : products) {
      for (const Product& b : variables) longer.push_back({a.text + " * " + b.text, a.small * b.small, a.own * b.own});
    }
    products = std::move(longer);
  }
}

}  // namespace rewarp::port::planner
