#include "intent/propose/propose.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "intent/propose/operators.h"

namespace rewarp::intent {
namespace {

/// An element's index in the output, and then that of each of its anchors.
using Point = std::vector<int64_t>;

/// Axes along which a proposal's points move evenly, the innermost first.
struct Lattice {
  struct Axis {
    int64_t extent;
    Point step;
  };

  Point first;
  std::vector<Axis> axes;
};

/// The term of a written element, and how far its block is from the first of its box.
struct Sample {
  const Write* write = nullptr;
  Triple steps{};
};

Sample sampleAt(Algebra& algebra, const Output& output, int64_t index) {
  for (const Patch& patch : output.patches) {
    algebra.effort().spend(patch.writes.size());
    for (const Write& write : patch.writes) {
      if (write.slope == 0 && write.index != index) continue;
      const Triple slope = algebra.terms().slopes[write.slope];
      std::array axes{0, 1, 2};
      std::ranges::sort(axes, std::greater{}, [&](int axis) { return std::abs(slope[axis]); });
      int64_t rest = index - write.index - static_cast<int64_t>(spanOf(slope, patch.extent).low);
      Triple steps{};
      for (const int axis : axes) {
        if (slope[axis] == 0 || rest < 0) break;
        const int64_t count = std::min(rest / std::abs(slope[axis]), patch.extent[axis] - 1);
        rest -= count * std::abs(slope[axis]);
        steps[axis] = slope[axis] > 0 ? count : patch.extent[axis] - 1 - count;
      }
      if (rest == 0) return {&write, steps};
    }
  }
  return {};
}

/// Works back from the last element, which is the least likely to be a special case.
class Fitter {
 public:
  Fitter(Algebra& algebra, const Output& output, const Proposal& proposal)
      : algebra_(algebra), output_(output), proposal_(proposal) {}

  std::optional<Lattice> fit() {
    const std::optional<Point> last = pointAt(output_.elements.last());
    if (!last) return std::nullopt;
    Lattice lattice{*last};
    for (int64_t count = 1; count != output_.elements.count(); count *= lattice.axes.back().extent) {
      if (output_.elements.count() % count != 0) return std::nullopt;
      int64_t next = lattice.first[0] - 1;
      while (next >= 0 && !output_.elements.contains(next)) --next;
      const std::optional<Point> neighbour = next < 0 ? std::nullopt : pointAt(next);
      if (!neighbour) return std::nullopt;
      const Point step = moved(*last, *neighbour, -1);
      lattice.axes.push_back({extentAlong(*last, step), step});
      lattice.first = moved(lattice.first, step, 1 - lattice.axes.back().extent);
    }
    return lattice;
  }

 private:
  static Point moved(Point point, const Point& step, int64_t times) {
    for (size_t i = 0; i < point.size(); ++i) point[i] += step[i] * times;
    return point;
  }

  std::optional<Point> pointAt(int64_t index) {
    const Sample sample = sampleAt(algebra_, output_, index);
    const auto anchors = sample.write != nullptr ? proposal_.anchorsIn(sample.write->value) : std::nullopt;
    if (!anchors || anchors->size() != proposal_.reading.anchors.size()) return std::nullopt;
    Point point{index};
    for (const TermId anchor : *anchors) {
      const Term element = algebra_.terms()[anchor];
      point.push_back(element.index() + gain(algebra_.terms().slopes[element.slope()], sample.steps));
    }
    return point;
  }

  int64_t extentAlong(const Point& last, const Point& step) {
    // An axis divides the count, and a search among the divisors is short.
    std::vector<int64_t> extents;
    const int64_t count = output_.elements.count();
    for (int64_t divisor = 1; divisor * divisor <= count; ++divisor) {
      if (count % divisor == 0) extents.insert(extents.end(), {divisor, count / divisor});
    }
    std::erase_if(extents, [&](int64_t extent) { return extent <= 2; });
    std::ranges::sort(extents);
    int64_t unbroken = 2;  // So many are known to have no gap between them.
    const auto end = std::ranges::partition_point(extents, [&](int64_t extent) {
      const Point expected = moved(last, step, 1 - extent);
      if (!output_.elements.contains(expected[0]) || pointAt(expected[0]) != expected) return false;
      while (unbroken < extent && output_.elements.contains(last[0] - unbroken * step[0])) ++unbroken;
      return unbroken >= extent;
    });
    return end == extents.begin() ? 2 : *std::prev(end);
  }

  Algebra& algebra_;
  const Output& output_;
  const Proposal& proposal_;
};

AxisId addAxis(TilePlan& plan, const std::string& stem, const Size& extent, std::span<const AxisId> taken) {
  for (int suffix = 1;; ++suffix) {
    const std::string name = suffix == 1 ? stem : stem + std::to_string(suffix);
    if (std::ranges::count(plan.parameters, name, &TilePlan::Parameter::name) != 0) continue;
    const auto id = static_cast<AxisId>(std::ranges::find(plan.axes, name, &TilePlan::Axis::name) - plan.axes.begin());
    if (id == kMaxAxes) throw GiveUp("the outputs have too many axes");
    if (id == plan.axes.size()) plan.axes.push_back({name, extent});
    if (plan.axes[id].extent == extent && std::ranges::count(taken, id) == 0) return id;
  }
}

/// With `causalAxis`, one of the lattice's, each fold over the reading's first axis ends there.
TilePlan extend(TilePlan plan, uint32_t tensor, const Reading& reading, const Lattice& lattice,
                std::optional<size_t> causalAxis = std::nullopt) {
  const size_t rank = lattice.axes.size();
  std::vector<AxisId> axes;  // The lattice's, the outermost first, and then the reading's.
  const bool isTaken = std::ranges::count(plan.parameters, "c", &TilePlan::Parameter::name) != 0;
  const auto [row, column] = isTaken ? std::pair("i", "j") : std::pair("r", "c");
  for (size_t i = rank; i-- > 0;) {
    const bool isRow = rank == 1 && !reading.plan.axes.empty() && reading.anchors.size() == 1;
    const char* stem = isRow ? row : rank == 1 ? "i" : i == 0 ? column : i == 1 ? row : i + 1 == rank ? "b" : "h";
    axes.push_back(addAxis(plan, stem, lattice.axes[i].extent, axes));
  }
  for (const TilePlan::Axis& axis : reading.plan.axes) axes.push_back(addAxis(plan, axis.name, axis.extent, axes));
  const auto accessOf = [&](uint32_t of, size_t coordinate) {
    TilePlan::Access access{of, lattice.first[coordinate]};
    for (size_t i = 0; i < rank; ++i) {
      if (const int64_t stride = lattice.axes[i].step[coordinate]) access.strides[axes[rank - 1 - i]] = stride;
    }
    return access;
  };

  std::vector<NodeId> ids;
  for (TilePlan::Node node : reading.plan.nodes) {
    for (NodeId& operand : node.operands) operand = ids[operand];
    if (node.kind == TilePlan::Node::Kind::Load) {
      const TilePlan::Access local =
          std::exchange(node.access, accessOf(node.access.tensor, 1 + *node.access.offset.constant()));
      for (const auto& [axis, stride] : local.strides) node.access.strides[axes[rank + axis]] = stride;
    } else if (node.kind == TilePlan::Node::Kind::Reduce) {
      if (causalAxis && node.axis == 0) node.upTo = axes[rank - 1 - *causalAxis];
      node.axis = axes[rank + node.axis];
    }
    ids.push_back(plan.add(std::move(node)));
  }
  plan.outputs.push_back({accessOf(tensor, 0), ids[reading.root]});
  return plan;
}

std::optional<Proposal> proposeTranscript(Algebra& algebra, TermId id, const TilePlan& plan) {
  const auto read = [&algebra, parameters = plan.parameters](TermId root) {
    std::optional reading = Reading{.plan = {parameters}};
    const TermId size = algebra.terms().size();
    const std::optional<NodeId> node = transcribe(algebra, root, *reading);
    algebra.truncate(size);
    reading->root = node.value_or(0);
    return node ? reading : std::nullopt;
  };
  const std::optional<Reading> reading = read(id);
  if (!reading) return std::nullopt;
  return Proposal{*reading, [read](TermId root) {
                    const std::optional<Reading> other = read(root);
                    return other ? std::optional(other->anchors) : std::nullopt;
                  }};
}

}  // namespace

std::vector<TilePlan> propose(Algebra& algebra, const Output& output, uint32_t tensor, const TilePlan& plan) {
  const std::string& name = plan.parameters[tensor].name;
  const Write* last = sampleAt(algebra, output, output.elements.last()).write;
  if (last == nullptr) throw GiveUp(fmt::format("the blocks write `{}` in no regular pattern", name));

  Walker walker(algebra.terms(), algebra.effort());
  std::optional<Proposal> proposal = matchOperator(algebra, walker, last->value, plan.parameters);
  if (!proposal) proposal = proposeTranscript(algebra, last->value, plan);
  if (!proposal) throw GiveUp(fmt::format("no plan fits the value that `{}` gets", name), last->location);
  const std::optional<Lattice> lattice = Fitter(algebra, output, *proposal).fit();
  if (!lattice) throw GiveUp(fmt::format("the elements of `{}` follow no one formula", name), last->location);

  std::vector<TilePlan> plans{extend(plan, tensor, proposal->reading, *lattice)};
  for (size_t i = 0; i < lattice->axes.size() && proposal->mayBeCausal; ++i) {
    // The queries move along it, and the keys do not.
    const Point& step = lattice->axes[i].step;
    if (step[1] != 0 && step[2] == 0) plans.push_back(extend(plan, tensor, proposal->reading, *lattice, i));
  }
  return plans;
}

}  // namespace rewarp::intent
