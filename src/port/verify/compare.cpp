#include "port/verify/compare.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "port/contract/accesses.h"

namespace rewarp::port {
namespace {

using interpreter::OrderDependence;
using Numbers = std::vector<Number>;

constexpr size_t kNamedMismatches = 3;
/// A few schedules show the scale of a sum's rounding, not its extremes.
constexpr double kSpreadFactor = 16;
/// Schedules that differ by more than this part of the largest value do more than round differently.
constexpr double kRoundingLimit = 0.01;

/// What the interpreter knows of a slot, which is an element or a gap between elements. The later of two wins.
enum class State : uint8_t { Unwritten, Fixed, Ordered, Undefined, Unknown };

std::vector<State> classify(const Reference& reference, size_t index) {
  const Tensors& tensors = reference.workload->tensors;
  const uint64_t size = sizeOf(tensors[index].type.dtype);
  std::vector<State> states(tensors[index].type.bytes() / size, State::Unwritten);
  bool footprintMayVary = false;
  for (size_t alias = 0; alias < tensors.size(); ++alias) {
    if (tensors[alias].data != tensors[index].data) continue;
    footprintMayVary |= reference.result.buffers[alias].footprintMayVary;
    for (const interpreter::WrittenRange& range : reference.result.buffers[alias].written) {
      const bool ordered = range.order != OrderDependence::None;
      const State state = range.undefined ? State::Undefined : ordered ? State::Ordered : State::Fixed;
      const uint64_t end = range.offset + range.size;
      for (uint64_t slot = range.offset / size; slot * size < end && slot < states.size(); ++slot) {
        const bool partial = slot * size < range.offset || (slot + 1) * size > end;
        const bool isFinal = reference.whole || !(ordered || partial || range.sharedBetweenBlocks);
        states[slot] = std::max(states[slot], isFinal ? state : State::Unknown);
      }
    }
  }
  if (!reference.whole && mayChange(reference.workload->binding.spec(), index)) {
    std::ranges::replace(states, State::Unwritten, State::Unknown);
  } else if (footprintMayVary) {
    std::ranges::replace(states, State::Unwritten, State::Ordered);
  }
  return states;
}

uint64_t countElements(const TensorType& type, const std::vector<State>& states, State state) {
  if (type.isContiguous()) return std::ranges::count(states, state);
  uint64_t count = 0;
  for (uint64_t i = 0; i < type.count(); ++i) count += states[type.offsetOf(i) / sizeOf(type.dtype)] == state ? 1 : 0;
  return count;
}

OutputCheck survey(const Reference& reference, size_t index, const std::vector<State>& states) {
  const Tensor& tensor = reference.workload->tensors[index];
  return {.name = tensor.name,
          .tolerance = toleranceFor(reference.workload->binding.spec().verification, tensor.type.dtype),
          .elements = tensor.type.count(),
          .unwritten = countElements(tensor.type, states, State::Unwritten),
          .undefined = countElements(tensor.type, states, State::Undefined),
          .unchecked = countElements(tensor.type, states, State::Unknown),
          .order = reference.result.buffers[index].order};
}

/// Such as "y[3, 0]".
std::string nameSlot(const Tensor& tensor, uint64_t slot) {
  const TensorType& type = tensor.type;
  std::vector<size_t> axes(type.shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  std::ranges::sort(axes, [&](size_t a, size_t b) { return type.strides[a] > type.strides[b]; });
  std::vector<int64_t> coordinates(axes.size());
  auto rest = static_cast<int64_t>(slot);
  for (const size_t axis : axes) {
    if (type.strides[axis] == 0) continue;
    coordinates[axis] = std::min(rest / type.strides[axis], type.shape[axis] - 1);
    rest -= coordinates[axis] * type.strides[axis];
  }
  return rest == 0 ? tensor.name + formatShape(coordinates) : fmt::format("the padding at {} + {}", tensor.name, slot);
}

Number valueAt(const Tensor& tensor, uint64_t slot) {
  return loadNumber(tensor.type.dtype, tensor.data + slot * sizeOf(tensor.type.dtype));
}

Numbers valuesAt(const Tensor& tensor, const std::vector<uint64_t>& slots) {
  Numbers values(slots.size());
  std::ranges::transform(slots, values.begin(), [&](uint64_t slot) { return valueAt(tensor, slot); });
  return values;
}

Numbers sorted(Numbers values) {
  std::ranges::sort(values, [](Number a, Number b) { return std::isnan(b) ? !std::isnan(a) : a < b; });
  return values;
}

/// Infinite between NaN and a number.
Number distance(Number a, Number b) {
  if (a == b || (std::isnan(a) && std::isnan(b))) return 0;
  return std::isfinite(a) && std::isfinite(b) ? std::abs(a - b) : INFINITY;
}

bool isWithin(Tolerance tolerance, Number got, Number want) {
  const Number difference = distance(got, want);
  if (difference == 0 || std::isinf(difference)) return difference == 0;
  return difference <= tolerance.atol + tolerance.rtol * std::abs(want);
}

Number distance(const Numbers& a, const Numbers& b) {
  Number greatest = 0;
  for (size_t i = 0; i < a.size(); ++i) greatest = std::max(greatest, distance(a[i], b[i]));
  return greatest;
}

std::string show(Number value, DataType dtype) {
  if (!isFloat(dtype) || dtype == DataType::Float64) return formatNumber(value);
  return fmt::format("{}", static_cast<float>(value));
}

std::string describeMismatch(const std::string& place, Number got, Number want, DataType dtype) {
  return fmt::format("{} is {}, expected {}", place, show(got, dtype), show(want, dtype));
}

class Comparison {
 public:
  Comparison(const Reference& reference, size_t index, const Tensor& got)
      : index_(index),
        got_(got),
        want_(reference.workload->tensors[index]),
        states_(classify(reference, index)),
        check_(survey(reference, index, states_)) {}

  OutputCheck run(const Schedules& schedules, double slack) {
    check_.slack = slack;
    const uint64_t size = sizeOf(got_.type.dtype);
    std::vector<uint64_t> ordered;
    for (uint64_t slot = 0; slot < states_.size(); ++slot) {
      const State state = states_[slot];
      if (state == State::Ordered) ordered.push_back(slot);
      if (state > State::Fixed || std::memcmp(got_.data + slot * size, want_.data + slot * size, size) == 0) continue;
      const Number got = valueAt(got_, slot);
      const Number want = valueAt(want_, slot);
      if (measure(got, want) && state == State::Fixed) continue;
      if (state == State::Fixed) {
        mismatch([&] { return describeMismatch(nameSlot(got_, slot), got, want, got_.type.dtype); });
      } else {
        mismatch([&] {
          return fmt::format("{} became {}, but the kernel never writes it", nameSlot(got_, slot),
                             show(got, got_.type.dtype));
        });
      }
    }
    compareOrdered(ordered, schedules);
    check_.compared = check_.elements - check_.unwritten - check_.undefined - check_.unchecked;
    return std::move(check_);
  }

 private:
  bool isClose(Number got, Number want) const {
    return isWithin({check_.tolerance.atol + check_.slack, check_.tolerance.rtol}, got, want);
  }

  bool measure(Number got, Number want) {
    const Number difference = distance(got, want);
    check_.maxAbsDiff = std::max<double>(check_.maxAbsDiff, difference);
    if (want != 0 && std::isfinite(want)) {
      check_.maxRelDiff = std::max<double>(check_.maxRelDiff, difference / std::abs(want));
    }
    return isClose(got, want);
  }

  template <typename Describe>
  void mismatch(const Describe& describe) {
    if (check_.mismatches++ < kNamedMismatches) check_.firstMismatches.push_back(describe());
  }

  /// Finds what all of the interpreter's schedules have in common.
  void chooseMethod(const std::vector<uint64_t>& slots, const Numbers& want, const Schedules& schedules) {
    const Numbers multiset = sorted(want);
    Number spread = 0;
    bool sameMultiset = true;
    size_t count = 0;
    for (; const std::unique_ptr<Workload> other = schedules(count); ++count) {
      const Numbers values = valuesAt(other->tensors[index_], slots);
      spread = std::max(spread, distance(values, want));
      sameMultiset = sameMultiset && distance(sorted(values), multiset) == 0;
    }
    Number largest = 0;
    for (const Number value : want) largest = std::isfinite(value) ? std::max(largest, std::abs(value)) : largest;
    const bool onlyRounds = check_.order == OrderDependence::Rounding || spread <= kRoundingLimit * largest;

    if (count > 0 && sameMultiset) {
      check_.method = spread == 0 ? Method::Elementwise : Method::Multiset;
    } else if (count > 0 && isFloat(got_.type.dtype) && onlyRounds && std::isfinite(spread)) {
      check_.method = Method::Spread;
      check_.slack += static_cast<double>(kSpreadFactor * spread);
    } else {
      check_.method = Method::None;
    }
  }

  void compareOrdered(const std::vector<uint64_t>& slots, const Schedules& schedules) {
    Numbers got = valuesAt(got_, slots);
    Numbers want = valuesAt(want_, slots);
    if (!std::ranges::equal(got, want, [&](Number a, Number b) { return isClose(a, b); })) {
      chooseMethod(slots, want, schedules);
    }
    if (check_.method == Method::None) {
      check_.unchecked += countElements(got_.type, states_, State::Ordered);
      return;
    }
    const bool asMultiset = check_.method == Method::Multiset;
    if (asMultiset) {
      got = sorted(std::move(got));
      want = sorted(std::move(want));
    }
    for (size_t i = 0; i < slots.size(); ++i) {
      if (measure(got[i], want[i])) continue;
      mismatch([&] {
        const std::string place = asMultiset ? fmt::format("sorted({})[{}]", got_.name, i) : nameSlot(got_, slots[i]);
        return describeMismatch(place, got[i], want[i], got_.type.dtype);
      });
    }
  }

  const size_t index_;
  const Tensor& got_;
  const Tensor& want_;
  const std::vector<State> states_;
  OutputCheck check_;
};

Tolerance defaultTolerance(DataType dtype) {
  switch (dtype) {
    case DataType::Float8E4M3: return {2e-3, 0.125};
    case DataType::Float8E5M2: return {2e-5, 0.25};
    case DataType::Float16: return {1e-3, 2e-3};
    case DataType::BFloat16: return {8e-3, 1.6e-2};
    case DataType::Float32: return {1e-5, 1e-4};
    default: return {1e-12, 1e-10};
  }
}

}  // namespace

Tolerance toleranceFor(const VerificationSpec& spec, DataType dtype) {
  if (!isFloat(dtype)) return {};
  const Tolerance usual = defaultTolerance(dtype);
  return {spec.atol.value_or(usual.atol), spec.rtol.value_or(usual.rtol)};
}

bool mayChange(const Spec& spec, size_t tensor) {
  const TensorSpec& self = spec.tensors[tensor];
  return self.isOutput() || std::ranges::any_of(spec.tensors, [&](const TensorSpec& other) {
           return other.isOutput() && !other.aliasGroup.empty() && other.aliasGroup == self.aliasGroup;
         });
}

void requireInputsUnwritten(const Binding& binding, const Reference& reference) {
  for (size_t i = 0; i < binding.spec().tensors.size() && i < reference.result.buffers.size(); ++i) {
    if (mayChange(binding.spec(), i) || reference.result.buffers[i].written.empty()) continue;
    throw Error(Failure::BadInput, writtenInputError(binding, i));
  }
}

OutputCheck survey(const Reference& reference, size_t tensor) {
  return survey(reference, tensor, classify(reference, tensor));
}

OutputCheck compare(const Reference& reference, size_t tensor, const Tensor& got, const Schedules& schedules,
                    double slack) {
  return Comparison(reference, tensor, got).run(schedules, slack);
}

bool agree(const Tensor& got, const Tensor& want, Tolerance tolerance) {
  const uint64_t size = sizeOf(got.type.dtype);
  for (uint64_t slot = 0; slot < got.type.bytes() / size; ++slot) {
    if (std::memcmp(got.data + slot * size, want.data + slot * size, size) == 0) continue;
    if (!isWithin(tolerance, valueAt(got, slot), valueAt(want, slot))) return false;
  }
  return true;
}

std::optional<std::string> compareSlot(const Tensor& got, const Tensor& want, uint64_t slot) {
  if (distance(valueAt(got, slot), valueAt(want, slot)) == 0) return std::nullopt;
  return describeMismatch(nameSlot(got, slot), valueAt(got, slot), valueAt(want, slot), got.type.dtype);
}

}  // namespace rewarp::port
