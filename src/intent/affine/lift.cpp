#include "intent/affine/lift.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "intent/affine/box.h"
#include "intent/affine/prepare.h"
#include "intent/plan/guard.h"
#include "intent/plan/validate.h"
#include "support/diagnostic.h"

namespace rewarp::intent {
namespace {

using namespace affine;
using Node = TilePlan::Node;

constexpr std::string_view kOnce = "to store each element once";

/// One index of a box, as its store sees it.
struct Side {
  Size stride;
  Size extent;
  uint32_t index = 0;
};

class Lifter {
 public:
  Lifter(const ir::Kernel& kernel, const Shape& shape, Context& context)
      : kernel_(kernel), shape_(shape), context_(context), premises_(context.premises) {}

  Theorem run() {
    if (kernel_.maxThreads != 0) {
      const auto threads = [&](uint32_t axis) { return premises_.geometry(kBlockVariable + axis); };
      premises_.require(kernel_.maxThreads - threads(0) * threads(1) * threads(2), "for the launch bounds");
    }
    const Thread thread = runThread(kernel_, context_);
    if (thread.stores.empty()) giveUp("the kernel stores nothing");
    checkLoads(thread);
    std::vector<Piece> boxes = piecesOf(thread, context_);
    for (Piece& box : boxes) {
      makeBox(box, premises_);
      orderIndices(box);
    }
    while (joinTwo(boxes)) {
    }
    for (const Piece& box : boxes) {
      premises_.location = box.location;
      requireDistinct(sidesOf(box));
      for (const Piece* other = boxes.data(); other != &box; ++other) requireApart(*other, box);
      addOutput(box);
    }
    for (const Touch& store : thread.stores) addReach(store, thread, true);
    for (const Touch& load : thread.loads) addReach(load, thread, false);
    premises_.conclude(theorem_);
    validate(theorem_.plan);
    checkSizes();
    theorem_.evidence = thread.evidence;
    return std::move(theorem_);
  }

 private:
  /// No two stores share an element, so a load within one of them meets no other thread's, and no earlier one.
  void checkLoads(const Thread& thread) {
    for (const Touch& load : thread.loads) {
      if (std::ranges::count(thread.stores, load.tensor, &Touch::tensor) == 0) continue;
      if (std::ranges::any_of(thread.stores, [&](const Touch& store) { return isWithin(load, store); })) continue;
      premises_.location = load.location;
      giveUp(fmt::format("a thread may read an element of {} that another writes",
                         premises_.parameters()[load.tensor].name));
    }
  }

  void sortByStride(std::vector<Side>& sides) const {
    std::ranges::sort(sides, {}, [&](const Side& side) {
      size_t degree = 0;
      for (const auto& [monomial, coefficient] : side.stride.terms()) degree = std::max(degree, monomial.size());
      return std::tuple(premises_.valueOf(side.stride), degree, side.index);
    });
  }

  /// Innermost first.
  std::vector<Side> sidesOf(const Piece& box) const {
    std::vector<Side> sides;
    sides.reserve(box.extents.size());
    for (const auto& [index, extent] : box.extents) sides.push_back({slopeOf(box.elements[0], index), *extent, index});
    sortByStride(sides);
    return sides;
  }

  /// Renames the indices to count from kFirstIndex, outermost first.
  void orderIndices(Piece& box) const {
    std::vector<Side> sides = sidesOf(box);
    box.extents.clear();
    for (uint32_t name = kFirstIndex; !sides.empty(); sides.pop_back(), ++name) {
      box.replace(sides.back().index, Size::variable(name));
      box.extents[name] = sides.back().extent;
    }
  }

  /// Whether `second` is what `first` would store next along an index, as a scalar tail is after vectors.
  static bool continues(const Piece& first, const Piece& second, uint32_t index) {
    if (!second.extents.contains(index)) return false;
    Piece next = first;
    next.replace(index, Size::variable(index) + *first.extents.at(index));
    next.extents[index] = second.extents.at(index);
    return std::tie(next.tensor, next.nodes, next.folds, next.elements, next.extents) ==
           std::tie(second.tensor, second.nodes, second.folds, second.elements, second.extents);
  }

  static bool joinTwo(std::vector<Piece>& boxes) {
    for (Piece& first : boxes) {
      for (auto second = boxes.begin(); second != boxes.end(); ++second) {
        for (auto& [index, extent] : first.extents) {
          if (&first == &*second || !continues(first, *second, index)) continue;
          extent = *extent + *second->extents[index];
          boxes.erase(second);
          return true;
        }
      }
    }
    return false;
  }

  /// Points have distinct elements if each stride steps over all that the smaller ones span. Returns the whole span.
  Size requireDistinct(const std::vector<Side>& sides) {
    Size span = 1;
    for (const auto& [stride, extent, index] : sides) {
      premises_.require(stride - span, kOnce);
      span = span + stride * (extent - 1);
    }
    return span;
  }

  /// Boxes of one form may interleave, as if a further index told them apart. Any others must follow each other.
  void requireApart(const Piece& a, const Piece& b) {
    if (a.tensor != b.tensor) return;
    const Size distance = b.elements[0] - a.elements[0];
    const bool isAfter = premises_.valueOf(interceptOf(distance)) >= 0;
    const Size gap = interceptOf(distance) * (isAfter ? 1 : -1);
    std::vector<Side> sides = sidesOf(isAfter ? a : b);
    if (hasIndex(distance) || a.extents != b.extents) return premises_.require(gap - requireDistinct(sides), kOnce);
    sides.push_back({gap, 2, kFirstFold});
    sortByStride(sides);
    requireDistinct(sides);
  }

  AxisId axis(std::string_view letters, size_t place, const Size& extent) {
    const std::string suffix = place < letters.size() ? "" : std::to_string(place);
    const TilePlan::Axis wanted{letters[place % letters.size()] + suffix, extent};
    std::vector<TilePlan::Axis>& axes = theorem_.plan.axes;
    const size_t id = std::ranges::find(axes, wanted) - axes.begin();
    if (id == axes.size()) axes.push_back(wanted);
    return id;
  }

  void addOutput(const Piece& box) {
    std::map<uint32_t, AxisId> axes;
    for (const auto& [index, extent] : box.extents) axes[index] = axis("ijlm", index - kFirstIndex, *extent);
    for (uint32_t i = 0; i < box.folds.size(); ++i) axes[kFirstFold + i] = axis("k", i, box.folds[i]);
    const auto access = [&](uint32_t tensor, const Size& element) {
      TilePlan::Access result{tensor, interceptOf(element)};
      for (const auto& [index, slope] : slopesOf(element)) result.strides[axes.at(index)] = slope;
      return result;
    };
    std::vector<NodeId> ids;
    for (Node node : box.nodes) {
      for (NodeId& operand : node.operands) operand = ids[operand];
      if (node.kind == Node::Kind::Load)
        node.access = access(node.access.tensor, box.elements[std::exchange(node.immediate, 0)]);
      if (node.kind == Node::Kind::Reduce) {
        node.axis = axes[kFirstFold + node.axis];
        theorem_.isExact = false;
        if (node.opcode == ir::Opcode::FAdd) noteSum(node.type);
      }
      ids.push_back(theorem_.plan.add(std::move(node)));
    }
    theorem_.plan.outputs.push_back({access(box.tensor, box.elements[0]), ids.back()});
  }

  /// In 16 bits, the order decides where a long sum stalls or overflows.
  void noteSum(ir::Type type) {
    TermId sum = 0;
    while (context_.terms[sum].kind != Term::Kind::Fold || context_.terms[sum].opcode != ir::Opcode::FAdd) ++sum;
    const ir::Location location = context_.terms[sum].location;
    std::vector<Difference>& differences = theorem_.differences;
    if (differences.empty())
      differences.push_back({"order", "terms are added in an order of the kernel's own", location});
    if (bitWidth(type) == 16 && !differences.back().changesRange) {
      differences.push_back({"accumulator", fmt::format("sums are kept in {}", nameOf(type)), location, true});
    }
  }

  void addReach(const Touch& touch, const Thread& thread, bool isWritten) {
    premises_.location = touch.location;
    premises_.require(context_.indices.lower(touch.element, touch.path), "to stay within a tensor");
    const Size end =
        (context_.indices.upper(touch.element, touch.path) + 1) * sizeOf(premises_.parameters()[touch.tensor].type);
    const Guard::Reach reach{touch.tensor, 0, end, thread.alignments[touch.tensor], isWritten};
    const auto covers = [&](const Guard::Reach& a, const Guard::Reach& b) {
      return a.tensor == b.tensor && (a.isWritten || !b.isWritten) && premises_.isImplied(a.end - b.end);
    };
    std::vector<Guard::Reach>& reaches = theorem_.guard.reaches;
    if (std::ranges::any_of(reaches, [&](const Guard::Reach& old) { return covers(old, reach); })) return;
    std::erase_if(reaches, [&](const Guard::Reach& old) { return covers(reach, old); });
    reaches.push_back(reach);
  }

  /// The example's addresses need not be real, so only their sizes count.
  void checkSizes() {
    premises_.location = kernel_.location;
    Guard sizes;
    for (Guard::Reach reach : theorem_.guard.reaches) {
      reach.isWritten = false;
      reach.alignment = 1;
      sizes.reaches.push_back(reach);
    }
    if (const std::optional<std::string> reason = whyNot(sizes, theorem_.plan, shape_)) giveUp("the proof " + *reason);
  }

  const ir::Kernel& kernel_;
  const Shape& shape_;
  Context& context_;
  Premises& premises_;
  Theorem theorem_{.plan = {premises_.parameters()}, .level = Level::AllShapes, .isExact = true};
};

}  // namespace

Recognition liftAffine(const ir::Kernel& kernel, const Shape& shape) {
  const std::variant<ir::Kernel, Obstacle> prepared = prepare(kernel);
  if (const auto* obstacle = std::get_if<Obstacle>(&prepared)) return *obstacle;
  const auto& optimized = std::get<ir::Kernel>(prepared);
  Context context(optimized, shape);
  try {
    return Lifter(optimized, shape, context).run();
  } catch (const Error& error) {
    return Obstacle{error.what(), context.premises.location};
  }
}

}  // namespace rewarp::intent
