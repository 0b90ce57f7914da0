#include "port/planner/search/search.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "ir/walk.h"
#include "port/planner/search/enumerate.h"
#include "port/planner/search/specimen.h"

namespace rewarp::port::planner {
namespace {

constexpr uint64_t kSamplesPerRun = 5;
constexpr size_t kMaxConstants = 4;
/// A constant beyond this is where an extremum starts.
constexpr double kHuge = 1e20;
constexpr size_t kMaxLoadsOfTensor = 32;
constexpr size_t kMaxFoldedPoints = 1 << 14;
/// Of a load that folds some of a tensor's free dimensions and not others, which few kernels have.
constexpr unsigned kMixedCost = 3;

/// Abandons the search.
struct Failed : std::exception {
  explicit Failed(std::string why) : reason(std::move(why)) {}
  std::string reason;
};

/// One dimension of a tensor. Those with the same `key`, its extent as the spec writes it, may share an axis.
struct Dimension {
  size_t position;
  std::string key;
  int64_t small;
  int64_t own;
  std::string stride;
};

/// What indexes a dimension: one of the output's, or a folded axis.
struct Index {
  bool isFolded;
  size_t axis;
};

/// The kernel's rounding, as a part of a result's magnitude.
double precisionOf(DataType type) {
  return type == DataType::BFloat16 ? 2e-2 : type == DataType::Float16 ? 3e-3 : 2e-5;
}

/// The axes of all outputs. Those of the same role and extent are shared.
class AxisNames {
 public:
  AxisNames(const ir::Kernel& kernel, const Specimen& specimen, Draft& draft)
      : kernel_(kernel), specimen_(specimen), draft_(draft) {}

  std::string nameOf(const char* role, const Dimension& dimension, size_t ordinal) {
    std::string& name = names_[fmt::format("{} {} {}", role, ordinal, dimension.key)];
    if (!name.empty()) return name;
    name = role + std::to_string(names_.size());
    while (std::ranges::count(kernel_.parameters, name, &ir::Parameter::name) != 0) name += '_';
    draft_.axes.emplace_back(name, specimen_.nameSize(dimension.small, dimension.own));
    return name;
  }

 private:
  const ir::Kernel& kernel_;
  const Specimen& specimen_;
  Draft& draft_;
  std::map<std::string, std::string> names_;
};

/// Sets the puzzle of one output.
class Setter {
 public:
  Setter(const Binding& binding, const Specimen& specimen, AxisNames& names, size_t parameter)
      : binding_(binding),
        specimen_(specimen),
        names_(names),
        parameters_(intent::planParameters(binding.kernel(), specimen.shape())),
        output_(parameters_[parameter]),
        tensor_(*binding.tensorAt(parameter)),
        type_(output_.type == ir::Type::F64 ? ir::Type::F64 : ir::Type::F32),
        dimensions_(dimensionsOf(tensor_)) {
    if (!isFloat(output_.type)) throw Failed(fmt::format("`{}` is not of a floating type", output_.name));
    std::map<std::string, size_t> ordinals;
    for (const Dimension& dimension : dimensions_) {
      own_.push_back({false, axes_.size()});
      axes_.push_back(names.nameOf("i", dimension, ordinals[dimension.key]++));
    }
  }

  Draft::Output solve() {
    takeSamples();
    for (size_t i = 0; i < parameters_.size(); ++i) {
      if (!isFloat(parameters_[i].type)) continue;
      if (parameters_[i].isTensor) {
        addLoads(i);
      } else {
        addScalar(converted(parameters_[i].name, parameters_[i].type, type_),
                  decodeFloat(specimen_.shape().arguments[i].bits, parameters_[i].type));
      }
    }
    readKernel();
    const std::optional<std::string> value = planner::solve(puzzle_);
    if (!value) throw Failed(fmt::format("no composition within the search's bounds gives `{}`", output_.name));
    return {output_.name, indexText(dimensions_, own_), converted(*value, type_, output_.type)};
  }

 private:
  struct Sample {
    const Specimen::Run* run;
    std::vector<int64_t> coordinates;
  };

  static std::string converted(const std::string& text, ir::Type from, ir::Type to) {
    return from == to ? text : fmt::format("fconvert<{}>({})", nameOf(to), text);
  }

  const Tensor& resultOf(const Specimen::Run& run) const { return run.after[tensor_]; }

  std::vector<Dimension> dimensionsOf(size_t tensor) const {
    const TensorSpec& declared = binding_.spec().tensors[tensor];
    const TensorType own = TensorType::evaluate(declared, binding_.spec().values());
    const TensorType& small = specimen_.runs().front().before[tensor].type;
    std::vector<Dimension> dimensions;
    for (size_t i = 0; i < own.shape.size(); ++i) {
      if (own.shape[i] == 1 && small.shape[i] == 1) continue;
      dimensions.push_back({i, (*declared.shape)[i].text(), small.shape[i], own.shape[i],
                            specimen_.nameSize(small.strides[i], own.strides[i])});
    }
    return dimensions;
  }

  std::string indexText(const std::vector<Dimension>& dimensions, const std::vector<Index>& indices) const {
    std::string text;
    for (size_t i = 0; i < indices.size(); ++i) {
      const std::string& axis = indices[i].isFolded ? puzzle_.axes[indices[i].axis].name : axes_[indices[i].axis];
      text += (i == 0 ? "" : " + ") + axis + (dimensions[i].stride == "1" ? "" : " * " + dimensions[i].stride);
    }
    return text.empty() ? "0" : text;
  }

  /// The first is the last element, which a prefix is longest for. The rest are spread differently in each run.
  void takeSamples() {
    double precision = 0;
    for (const Tensor& tensor : specimen_.runs().front().after)
      precision = std::max(precision, precisionOf(tensor.type.dtype));
    for (const Specimen::Run& run : specimen_.runs()) {
      const Tensor& result = resultOf(run);
      const uint64_t count = result.type.count();
      if (count == 0) throw Failed(fmt::format("`{}` has no elements", output_.name));
      double typical = 0;
      for (uint64_t i = 0; i < count; ++i)
        typical += std::abs(static_cast<double>(result.at(i))) / static_cast<double>(count);
      const double finest = result.type.dtype == DataType::Float16 ? 0x1p-24 : 1e-30;
      for (uint64_t i = 0; i < std::min(count, kSamplesPerRun); ++i) {
        constexpr uint64_t kPrime = 1'000'003;
        const uint64_t element = count - 1 - samples_.size() * kPrime % count;
        samples_.push_back({&run, result.type.coordinatesOf(element)});
        puzzle_.samples.push_back(static_cast<double>(result.at(element)));
        puzzle_.errors.push_back(precision * (std::abs(puzzle_.samples.back()) + typical) + finest);
      }
    }
  }

  using Filter = std::function<bool(const std::vector<int64_t>&)>;

  /// Whether any of the `watched` results moves when the `changed` elements of a tensor grow, or when they shrink.
  bool dependsOn(size_t tensor, const Filter& changed, const Filter& watched) const {
    const Tensor& usual = resultOf(specimen_.runs().front());
    for (const double shift : {3.0, -3.0}) {
      const std::optional<Tensors> results =
          specimen_.rerun([&](size_t index, const std::vector<int64_t>& coordinates, double element) {
            return index == tensor && changed(coordinates) ? 1.5 * element + shift : element;
          });
      if (!results) return true;
      for (uint64_t i = 0; i < usual.type.count(); ++i) {
        if (watched(usual.type.coordinatesOf(i)) && (*results)[tensor_].at(i) != usual.at(i)) return true;
      }
    }
    return false;
  }

  size_t foldedAxis(const Dimension& dimension, size_t ordinal) {
    const std::string name = names_.nameOf("k", dimension, ordinal);
    const size_t axis = std::ranges::find(puzzle_.axes, name, &Puzzle::Axis::name) - puzzle_.axes.begin();
    if (axis < puzzle_.axes.size()) return axis;
    foldedPoints_ *= dimension.small;
    if (axis == kMaxFoldedAxes || foldedPoints_ > kMaxFoldedPoints)
      throw Failed(fmt::format("each element of `{}` depends on too many others", output_.name));

    const std::string extent = specimen_.nameSize(dimension.small, dimension.own);
    const auto named = std::ranges::find(parameters_, extent, &intent::TilePlan::Parameter::name);
    const bool isParameter = named != parameters_.end() && bitWidth(named->type) >= 32;
    puzzle_.axes.push_back({name, static_cast<size_t>(dimension.small),
                            isParameter ? fmt::format("stof<{}>({})", nameOf(type_), extent)
                                        : fmt::format("{}({})", nameOf(type_), dimension.own)});
    for (size_t i = 0; i < dimensions_.size(); ++i) {
      if (dimensions_[i].key != dimension.key) continue;
      Puzzle::Limit& limit = puzzle_.limits.emplace_back(Puzzle::Limit{axis, axes_[i]});
      for (const Sample& sample : samples_) limit.indices.push_back(sample.coordinates[dimensions_[i].position]);
    }
    return axis;
  }

  /// One of the output's axes alone, if its elements read only their own slice. Otherwise a folded axis comes first.
  std::vector<Index> indicesFor(size_t tensor, const Dimension& dimension, std::map<std::string, size_t>& ordinals) {
    std::vector<Index> indices;
    const int64_t middle = dimension.small / 2;
    for (size_t i = 0; i < dimensions_.size(); ++i) {
      if (dimensions_[i].key != dimension.key) continue;
      const auto isOutside = [&](const std::vector<int64_t>& at) { return at[dimension.position] != middle; };
      const auto isInside = [&](const std::vector<int64_t>& at) { return at[dimensions_[i].position] == middle; };
      if (!dependsOn(tensor, isOutside, isInside)) return {own_[i]};
      indices.push_back(own_[i]);
    }
    indices.insert(indices.begin(), Index{true, foldedAxis(dimension, ordinals[dimension.key]++)});
    return indices;
  }

  void addLoads(size_t parameter) {
    const std::optional<size_t> tensor = binding_.tensorAt(parameter);
    const auto all = [](const std::vector<int64_t>&) { return true; };
    if (!tensor || binding_.spec().tensors[*tensor].access == Access::Write || !dependsOn(*tensor, all, all)) return;
    const std::vector<Dimension> dimensions = dimensionsOf(*tensor);
    std::vector<std::vector<Index>> choices;
    std::map<std::string, size_t> ordinals;
    size_t count = 1;
    for (const Dimension& dimension : dimensions)
      count *= choices.emplace_back(indicesFor(*tensor, dimension, ordinals)).size();
    for (size_t number = 0; number < std::min(count, kMaxLoadsOfTensor); ++number) {
      std::vector<Index> indices;
      std::set<bool> kinds;
      size_t rest = number;
      for (const std::vector<Index>& choice : choices) {
        indices.push_back(choice[rest % choice.size()]);
        rest /= choice.size();
        if (choice.size() > 1) kinds.insert(indices.back().isFolded);
      }
      addLoad(parameter, dimensions, indices, kinds.size() > 1 ? kMixedCost : 1);
    }
  }

  void addLoad(size_t parameter, const std::vector<Dimension>& dimensions, const std::vector<Index>& indices,
               unsigned cost) {
    const intent::TilePlan::Parameter& source = parameters_[parameter];
    const std::string text = fmt::format("{}[{}]", source.name, indexText(dimensions, indices));
    Puzzle::Leaf leaf{.text = converted(text, source.type, type_), .cost = cost};
    TensorType points{.shape = std::vector<int64_t>(puzzle_.axes.size(), 1)};
    for (const auto& [isFolded, axis] : indices) {
      if (!isFolded) continue;
      leaf.axes |= 1U << axis;
      points.shape[axis] = static_cast<int64_t>(puzzle_.axes[axis].extent);
    }
    for (const Sample& sample : samples_) {
      const Tensor& tensor = sample.run->before[*binding_.tensorAt(parameter)];
      for (uint64_t point = 0; point < points.count(); ++point) {
        const std::vector<int64_t> folded = points.coordinatesOf(point);
        int64_t element = 0;
        for (size_t i = 0; i < indices.size(); ++i) {
          const auto [isFolded, axis] = indices[i];
          element = element * dimensions[i].small +
                    (isFolded ? folded[axis] : sample.coordinates[dimensions_[axis].position]);
        }
        leaf.values.push_back(static_cast<double>(tensor.at(element)));
      }
    }
    puzzle_.leaves.push_back(std::move(leaf));
  }

  void addScalar(std::string text, double value) {
    puzzle_.leaves.push_back(
        {.text = std::move(text), .values = std::vector(samples_.size(), value), .isScalar = true});
  }

  /// For its functions and its constants.
  void readKernel() {
    using enum ir::Opcode;
    const ir::Kernel& kernel = binding_.kernel();
    std::set<ir::Opcode>& opcodes = puzzle_.opcodes;
    std::vector<double> constants;
    bool hasLowest = false;
    ir::walk(kernel, kernel.body, [&](ir::OpId id) {
      const ir::Op& op = kernel[id];
      opcodes.insert(op.opcode);
      if (op.opcode != Constant || !isFloat(kernel.typeOf(op.result()))) return;
      const double value = decodeFloat(op.immediate, kernel.typeOf(op.result()));
      hasLowest |= value <= -kHuge;
      if (std::abs(value) < kHuge && std::ranges::count(constants, value) == 0) constants.push_back(value);
    });
    if (opcodes.contains(FLt) || opcodes.contains(FLe)) opcodes.insert({FMax, FMin});
    if (opcodes.contains(Exp2)) opcodes.insert(Exp);
    if (opcodes.contains(Log2)) opcodes.insert(Log);
    if (opcodes.contains(FNeg)) opcodes.insert(FSub);
    if (!opcodes.contains(FMax) && !opcodes.contains(FMin)) std::erase(constants, 0.0);
    if (!hasLowest && std::ranges::count(constants, 0.0) != 0) puzzle_.floor = fmt::format("{}(0)", nameOf(type_));
    constants.resize(std::min(constants.size(), kMaxConstants));
    for (const double value : constants) addScalar(fmt::format("{}({})", nameOf(type_), value), value);
  }

  const Binding& binding_;
  const Specimen& specimen_;
  AxisNames& names_;
  const std::vector<intent::TilePlan::Parameter> parameters_;
  const intent::TilePlan::Parameter output_;
  const size_t tensor_;
  const ir::Type type_;  ///< That all arithmetic has.
  const std::vector<Dimension> dimensions_;
  std::vector<std::string> axes_;  ///< For each of those, as is `own_`.
  std::vector<Index> own_;
  std::vector<Sample> samples_;
  size_t foldedPoints_ = 1;
  Puzzle puzzle_;
};

}  // namespace

Draft searchForPlan(const Binding& binding, const RunOptions& options, uint64_t seed) {
  const Specimen specimen(binding, options, seed);
  if (specimen.runs().empty())
    return {.failure = "at no small size does the kernel write all of its outputs, with numbers and without a fault"};
  Draft draft;
  AxisNames names(binding.kernel(), specimen, draft);
  try {
    for (size_t i = 0; i < binding.kernel().parameters.size(); ++i) {
      const std::optional<size_t> tensor = binding.tensorAt(i);
      if (!tensor || !binding.spec().tensors[*tensor].isOutput()) continue;
      // A tensor is `read_write` unless the spec says otherwise.
      const auto isKept = [&](const Specimen::Run& run) {
        const Tensor& before = run.before[*tensor];
        return before.initialized &&
               std::equal(before.data, before.data + before.type.bytes(), run.after[*tensor].data);
      };
      if (!std::ranges::all_of(specimen.runs(), isKept))
        draft.outputs.push_back(Setter(binding, specimen, names, i).solve());
    }
  } catch (const Failed& failed) {
    return {.failure = failed.reason};
  }
  if (draft.outputs.empty()) return {.failure = "the kernel changes no tensor that a parameter points to"};
  std::erase_if(draft.axes, [&](const auto& axis) {
    return std::ranges::none_of(draft.outputs, [&](const Draft::Output& output) {
      return (output.index + output.value).find(axis.first) != std::string::npos;
    });
  });
  return draft;
}

}  // namespace rewarp::port::planner
