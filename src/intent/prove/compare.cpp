#include "intent/prove/compare.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "intent/algebra/plan_terms.h"

namespace rewarp::intent {
namespace {

/// A point of a plan's axes in the first block of a box, and how each index grows from there.
struct Position {
  std::vector<int64_t> indices;
  std::vector<Triple> slopes;
};

/// Finds the point at which a plan's output stores an element.
class Locator {
 public:
  Locator(const TilePlan& plan, const TilePlan::Output& output) : access_(output.access) {
    for (const TilePlan::Axis& axis : plan.axes) extents_.push_back(*axis.extent.constant());
    std::erase_if(access_.strides, [&](const auto& stride) { return extents_[stride.first] == 1; });
    std::ranges::sort(access_.strides, std::greater{}, [](const auto& stride) { return stride.second; });
  }

  Wide count() const {
    Wide points = 1;
    for (const auto& [axis, stride] : access_.strides) points = std::min<Wide>(points * extents_[axis], INT64_MAX);
    return points;
  }

  std::optional<Position> locate(int64_t index, const Triple& slope, const Triple& extent) const {
    Position position{.slopes = std::vector<Triple>(extents_.size())};
    if (!split(index, position.indices)) return std::nullopt;
    std::vector<int64_t> next;
    for (int along = 0; along < 3; ++along) {
      if (slope[along] == 0) continue;
      if (!split(index + slope[along], next)) return std::nullopt;
      for (const auto& [axis, stride] : access_.strides)
        position.slopes[axis][along] = next[axis] - position.indices[axis];
    }
    for (const auto& [axis, stride] : access_.strides) {
      const Span span = spanOf(position.slopes[axis], extent);
      if (position.indices[axis] + span.low < 0 || position.indices[axis] + span.high >= extents_[axis])
        return std::nullopt;
    }
    return position;
  }

 private:
  bool split(int64_t index, std::vector<int64_t>& indices) const {
    indices.assign(extents_.size(), 0);
    int64_t rest = index - access_.offset;
    for (const auto& [axis, stride] : access_.strides) {
      if (rest < 0 || stride <= 0 || rest / stride >= extents_[axis]) return false;
      indices[axis] = rest / stride;
      rest %= stride;
    }
    return rest == 0;
  }

  FixedAccess access_;
  std::vector<int64_t> extents_;
};

/// The folds that an output uses.
struct Folds {
  Folds(const TilePlan& plan, NodeId root) {
    const std::vector<uint64_t> free = freeAxes(plan);
    for (const NodeId id : nodesUnder(plan, root)) {
      if (plan[id].kind != TilePlan::Node::Kind::Reduce) continue;
      exist = true;
      rowAxes &= free[id];
      if (plan[id].upTo) limits.push_back(*plan[id].upTo);
    }
  }

  bool sameRow(const Position& a, const Position& b) const {
    for (size_t axis = 0; axis < a.indices.size(); ++axis) {
      if ((rowAxes >> axis & 1) != 0 && a.indices[axis] != b.indices[axis]) return false;
    }
    return a.slopes == b.slopes;
  }

  bool exist = false;
  uint64_t rowAxes = ~uint64_t{0};  ///< Those that all depend on. Elements that agree on them share work.
  std::vector<AxisId> limits;
};

}  // namespace

bool Comparison::agree(TermId actual, TermId expected, bool mayBeExact) {
  if (mayBeExact && algebra_.identical(actual, expected)) return true;
  isExact = false;
  return algebra_.equal(actual, expected);
}

void Comparison::probeIfEnd(const Output& output, const Write& write, TermId expected) {
  if (isExact || (&write != &output.patches.front().writes.front() && &write != &output.patches.back().writes.back())) {
    return;
  }
  std::optional<Departure> found = probe(algebra_, walker_, write.value, expected, parameters_);
  if (!found || (departure && departure->kind >= found->kind)) return;
  if (found->kind == Departure::Kind::Ordinary) throw GiveUp(found->text, found->location);
  departure = std::move(found);
}

std::optional<TermId> Comparison::stray(std::span<const TermId> actual, std::span<const TermId> expected) {
  if (isExact || std::ranges::none_of(actual, [&](TermId id) { return algebra_.mayCancel(id); })) return std::nullopt;
  const auto isElement = [&](TermId id) { return terms_[id].kind == Term::Kind::Element; };
  std::unordered_set<uint64_t> allowed;
  for (const TermId id : walker_.under(expected)) {
    if (isElement(id)) allowed.insert(algebra_.value(id));
  }
  for (const TermId id : walker_.under(actual)) {
    if (isElement(id) && !allowed.contains(algebra_.value(id))) return id;
  }
  return std::nullopt;
}

void Comparison::refuseStray(TermId element, uint32_t tensor) const {
  const Term term = terms_[element];
  const std::string name = term.parameter() < parameters_.size() ? parameters_[term.parameter()].name : "a tensor";
  throw GiveUp(
      fmt::format("`{}[{}]` cancels out of an element of `{}`, which a NaN or an infinity there would still reach",
                  name, term.index(), parameters_[tensor].name),
      terms_.locationOf(element));
}

std::optional<Mismatch> Comparison::compare(const Output& output, const TilePlan& plan,
                                            const TilePlan::Output& expected) {
  const uint32_t tensor = expected.access.tensor;
  const Locator locator(plan, expected);
  const Folds folds(plan, expected.value);
  PlanTerms domain(plan, terms_);
  Evaluator evaluator(plan, domain);
  const TermId size = terms_.size();

  // The terms of one row are made, checked for strays together, and dropped.
  std::vector<TermId> actuals;
  std::vector<TermId> expecteds;
  std::optional<Position> row;
  const auto endRow = [&] {
    if (const std::optional<TermId> element = stray(actuals, expecteds)) {
      if (folds.limits.empty()) refuseStray(*element, tensor);
      multipliesMasked = terms_.locationOf(*element);
    }
    if (const std::optional<TermId> element = isGiven ? stray(expecteds, actuals) : std::nullopt)
      refuseStray(*element, tensor);
    actuals.clear();
    expecteds.clear();
    evaluator.forget();
    algebra_.truncate(size);
  };

  for (const Patch& patch : output.patches) {
    for (const Write& write : patch.writes) {
      const std::optional<Position> position = locator.locate(write.index, terms_.slopes[write.slope], patch.extent);
      const auto isFixed = [&](AxisId axis) { return position->slopes[axis] == Triple{}; };
      if (!position || locator.count() != output.elements.count() || !std::ranges::all_of(folds.limits, isFixed)) {
        throw GiveUp(fmt::format("the elements of `{}` that are written are not the plan's", parameters_[tensor].name),
                     write.location);
      }
      if (!row || !folds.sameRow(*row, *position)) {
        endRow();
        row = position;
        domain.placeBy([&](const FixedAccess& access) {
          Triple slope{};
          for (const auto& [axis, stride] : access.strides) {
            for (int along = 0; along < 3; ++along) slope[along] += row->slopes[axis][along] * stride;
          }
          return PlanTerms::Placement{0, terms_.slopes.intern(slope)};
        });
      }
      actuals.push_back(write.value);
      expecteds.push_back(evaluator.at(expected.value, position->indices));
      algebra_.effort().requireRoom(terms_.bytes());
      if (!agree(write.value, expecteds.back(), !folds.exist)) {
        return Mismatch{tensor, write, patch.extent, expecteds.back()};
      }
      probeIfEnd(output, write, expecteds.back());
    }
  }
  endRow();
  return std::nullopt;
}

std::optional<Mismatch> Comparison::compare(const Output& output, const Output& expected, uint32_t tensor) {
  if (output.elements != expected.elements) {
    throw GiveUp(fmt::format("the two write different elements of `{}`", parameters_[tensor].name));
  }
  std::vector<TermId> others(expected.elements.last() + 1);
  for (const Patch& patch : expected.patches) {
    for (const Write& write : patch.writes) others[write.index] = write.value;
  }
  for (const Patch& patch : output.patches) {
    for (const Write& write : patch.writes) {
      const TermId other = others[write.index];
      if (!agree(write.value, other, true)) return Mismatch{tensor, write, patch.extent, other};
      if (const auto element = stray({&write.value, 1}, {&other, 1})) refuseStray(*element, tensor);
      if (const auto element = stray({&other, 1}, {&write.value, 1})) refuseStray(*element, tensor);
      probeIfEnd(output, write, other);
    }
  }
  return std::nullopt;
}

}  // namespace rewarp::intent
