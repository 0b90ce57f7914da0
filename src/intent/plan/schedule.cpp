#include "intent/plan/schedule.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <numeric>

namespace rewarp::intent {
namespace {

using Kind = TilePlan::Node::Kind;

/// About how many elements a block should visit, for its start not to matter.
constexpr int64_t kBlockWork = 8192;

uint64_t bit(AxisId axis) { return uint64_t{1} << axis; }

class Scheduler {
 public:
  explicit Scheduler(const TilePlan& plan) : plan_(plan), free_(freeAxes(plan)) {}

  std::vector<Nest> run() const {
    std::vector<size_t> order(plan_.outputs.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](size_t i) { return std::pair(-std::ssize(plan_.outputs[i].access.strides), i); });
    std::vector<Nest> nests;
    for (const size_t i : order) {
      const TilePlan::Access& access = plan_.outputs[i].access;
      if (std::ranges::any_of(access.strides, [&](const auto& entry) { return extent(entry.first) <= 0; })) continue;
      const auto home = std::ranges::find_if(nests, [&](const Nest& nest) { return fits(nest, axesOf(access)); });
      (home == nests.end() ? nests.emplace_back(nestFor(plan_.outputs[i])) : *home).outputs.push_back(i);
    }
    return nests;
  }

 private:
  int64_t extent(AxisId axis) const { return *plan_.axes[axis].extent.constant(); }

  /// Whether one block alone reaches each point of `axes` in the nest.
  static bool fits(const Nest& nest, uint64_t axes) {
    for (const Nest::Loop& loop : nest.loops) {
      if (axes == 0 ? loop.tile.has_value() : (axes & bit(loop.axis)) == 0) return false;
      axes &= ~bit(loop.axis);
    }
    return axes == 0;
  }

  /// The axis along which an access moves least.
  std::optional<AxisId> innermost(const TilePlan::Access& access) const {
    std::optional<AxisId> best;
    const auto step = [&](AxisId axis) { return std::abs(*access.strides.at(axis).constant()); };
    for (const auto& [axis, stride] : access.strides) {
      if (extent(axis) > 1 && stride != 0 && (!best || step(axis) < step(*best))) best = axis;
    }
    return best;
  }

  /// The nodes of one kind that `root` needs, without looking inside them.
  std::vector<NodeId> nearest(NodeId root, Kind kind) const {
    std::vector<bool> needed(root + 1);
    needed[root] = true;
    std::vector<NodeId> found;
    for (NodeId id = root + 1; id-- > 0;) {
      if (!needed[id]) continue;
      if (plan_[id].kind == kind) {
        found.push_back(id);
      } else {
        for (const NodeId operand : plan_[id].operands) needed[operand] = true;
      }
    }
    return found;
  }

  /// Whether a fold's lanes are better spent on its own axis, as a row sum's are, than on `axis`.
  bool wantsLanes(NodeId fold, AxisId axis) const {
    if ((free_[fold] & bit(axis)) == 0 || extent(plan_[fold].axis) < kLanes) return false;
    return std::ranges::all_of(nearest(fold, Kind::Load), [&](NodeId load) {
      return (free_[load] & bit(axis)) == 0 || innermost(plan_[load].access) == plan_[fold].axis;
    });
  }

  Nest nestFor(const TilePlan::Output& output) const {
    const std::vector<NodeId> folds = nearest(output.value, Kind::Reduce);
    std::optional<AxisId> lanes = innermost(output.access);
    // A block takes the whole of an axis along which a fold's result serves every element.
    uint64_t shared = 0;
    int64_t work = 1;
    for (const NodeId fold : folds) {
      shared |= ~free_[fold];
      work = std::max(work, std::min(extent(plan_[fold].axis), kBlockWork));
      if (lanes && wantsLanes(fold, *lanes)) lanes.reset();
    }
    Nest nest;
    std::optional<AxisId> across;
    for (const NodeId load : nearest(output.value, Kind::Load)) {
      const std::optional<AxisId> axis = innermost(plan_[load].access);
      if (!folds.empty() || !lanes || (free_[load] & bit(*lanes)) == 0 || !axis || axis == lanes) continue;
      across = axis;
      nest.transposed = load;
    }

    for (const auto& [axis, stride] : output.access.strides) nest.loops.push_back({axis, {}, axis == lanes});
    std::ranges::sort(nest.loops, {}, [&](const Nest::Loop& loop) {
      const int64_t step = std::abs(*output.access.strides.at(loop.axis).constant());
      return std::tuple((shared & bit(loop.axis)) != 0, loop.hasLanes, loop.axis == across, -step, loop.axis);
    });
    for (size_t i = nest.loops.size(); i-- > 0;) {
      Nest::Loop& loop = nest.loops[i];
      const int64_t count = extent(loop.axis);
      if ((shared & bit(loop.axis)) != 0) continue;
      const auto room = static_cast<int64_t>(std::bit_floor<uint64_t>(std::max<int64_t>(kBlockWork / work, 1)));
      const bool isSide = across && (loop.hasLanes || loop.axis == across);
      loop.tile = isSide ? kTransposeTile : std::max<int64_t>(room, loop.hasLanes ? kLanes : 1);
      work = std::min(work * std::min(count, *loop.tile), kBlockWork);
      if (__builtin_mul_overflow(nest.blocks, (count - 1) / *loop.tile + 1, &nest.blocks)) nest.blocks = UINT64_MAX;
    }
    return nest;
  }

  const TilePlan& plan_;
  std::vector<uint64_t> free_;
};

}  // namespace

std::vector<Nest> schedule(const TilePlan& plan) { return Scheduler(plan).run(); }

}  // namespace rewarp::intent
