#include "intent/plan/lower.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "intent/plan/schedule.h"
#include "ir/builder.h"

namespace rewarp::intent {
namespace {

using ir::Builder;
using ir::Opcode;
using ir::Type;
using ir::Value;
using Kind = TilePlan::Node::Kind;

/// A line of a tile is padded, so that a column's elements fall in different sets of the cache.
constexpr int64_t kTilePitch = kTransposeTile + 16;

[[noreturn]] void refuse(std::string message) {
  throw Error(Failure::Unsupported, Diagnostic{.code = "unsupported_plan", .message = std::move(message)});
}

/// A nest's body, or that of a loop in it. A node is computed in the outermost scope that has all of its free axes.
struct Scope {
  Builder out;
  Scope* parent = nullptr;
  AxisId axis = 0;
  Value index;  ///< An i64.
  bool isFold = false;
  bool lanesDiffer = false;  ///< This loop or one around it is spread over the lanes.
  std::map<NodeId, Value> values;

  /// The nearest loop over an axis, if any.
  const Scope* over(AxisId wanted) const {
    return parent == nullptr ? nullptr : axis == wanted ? this : parent->over(wanted);
  }
};

/// The indices that a loop visits: `count`, an i32, from `start`, an i64.
struct Range {
  Value start;
  Value count;
};

class Lowering {
 public:
  Lowering(const TilePlan& plan, const Shape& shape, ir::Kernel& kernel)
      : plan_(plan),
        fixed_(specialize(plan, shape.values(plan))),
        free_(freeAxes(plan)),
        kernel_(kernel),
        entry_(kernel, kernel.body.ops) {
    for (const TilePlan::Axis& axis : fixed_.axes) {
      if (*axis.extent.constant() > INT32_MAX - kLanes) refuse(fmt::format("axis `{}` is too long", axis.name));
    }
    for (const auto& [name, type, isTensor] : plan.parameters) {
      const Value value = kernel.addParameter({.name = name}, isTensor ? Type::Ptr : type);
      const bool isNarrow = !isTensor && isInteger(type) && type != Type::I64;
      variables_.push_back(isNarrow ? entry_.emit(Opcode::SExt, Type::I64, {value}) : value);
    }
    const std::vector<int64_t> values = shape.values(plan);
    for (size_t i = plan.parameters.size(); i < values.size(); ++i) geometry_.push_back(values[i]);
    variables_.resize(values.size());
    for (const auto& [dividend, divisor] : plan.quotients) {
      const std::vector operands{size(entry_, dividend), size(entry_, divisor)};
      const Value roundedUp = entry_.withConstant(Opcode::LShr, entry_.emit(Opcode::SRem, operands), 63);
      variables_.push_back(entry_.emit(Opcode::Sub, {entry_.emit(Opcode::SDiv, operands), roundedUp}));
    }
  }

  /// Each nest has its own stretch of the grid, whose length is the result.
  uint32_t run() {
    lane_ = entry_.leaf(Opcode::ThreadId, 0);
    Value block = entry_.leaf(Opcode::BlockId, 0);
    uint64_t blocks = 0;
    for (const Nest& nest : schedule(fixed_)) {
      if (nest.blocks > INT32_MAX - blocks) refuse("the plan needs too many blocks");
      blocks += nest.blocks;
      block = emitNest(nest, block);
    }
    entry_.append({.opcode = Opcode::Exit}, {});
    return std::max<uint64_t>(blocks, 1);
  }

 private:
  Value size(Builder& out, const Size& size) const {
    Value sum = out.constant(Type::I64, 0);
    for (const auto& [monomial, coefficient] : size.terms()) {
      Value term = out.constant(Type::I64, coefficient);
      for (const uint32_t variable : monomial) {
        term = variables_[variable]
                   ? out.emit(Opcode::Mul, {term, variables_[variable]})
                   : out.withConstant(Opcode::Mul, term, geometry_[variable - plan_.parameters.size()]);
      }
      sum = out.emit(Opcode::Add, {sum, term});
    }
    return sum;
  }

  Value extent(Builder& out, AxisId axis) const {
    return out.emit(Opcode::Trunc, Type::I32, {size(out, plan_.axes[axis].extent)});
  }

  /// Returns the block's index among those of later nests. For a block of an earlier one, it wraps beyond them all.
  Value emitNest(const Nest& nest, Value block) {
    nest_ = &nest;
    ranges_.assign(nest.loops.size(), {});
    Value rest = block;
    Value total = entry_.constant(Type::I32, 1);
    for (size_t i = nest.loops.size(); i-- > 0;) {
      const Value count = extent(entry_, nest.loops[i].axis);
      ranges_[i] = {entry_.constant(Type::I64, 0), count};
      if (!nest.loops[i].tile) continue;
      const int64_t tile = *nest.loops[i].tile;
      const Value tiles = entry_.withConstant(Opcode::UDiv, entry_.withConstant(Opcode::Add, count, tile - 1), tile);
      const Value start = entry_.withConstant(Opcode::Mul, entry_.emit(Opcode::URem, {rest, tiles}), tile);
      const Value left = entry_.withConstant(Opcode::UMin, entry_.emit(Opcode::Sub, {count, start}), tile);
      ranges_[i] = {entry_.emit(Opcode::ZExt, Type::I64, {start}), tile == 1 ? entry_.constant(Type::I32, 1) : left};
      rest = entry_.emit(Opcode::UDiv, {rest, tiles});
      total = entry_.emit(Opcode::Mul, {total, tiles});
    }
    when(entry_, entry_.emit(Opcode::ULt, {block, total}), [&](Builder& inside) {
      Scope root{inside};
      emitLevel(root, 0);
    });
    return entry_.emit(Opcode::Sub, {block, total});
  }

  template <typename Body>
  static void when(Builder& out, Value condition, const Body& body) {
    const ir::OpId branch = out.ifElse(condition);
    Builder inside = out.inside(branch);
    body(inside);
    inside.breakFrom(branch);
    out.inside(branch, 1).breakFrom(branch);
  }

  /// A loop that carries `state`, which `body(scope, state)` gives anew. It joins the parent's code only when it is
  /// complete, so that whatever the body hoists comes before it.
  template <typename Body>
  std::vector<Value> loop(Scope& parent, const Nest::Loop& over, Range range, std::vector<Value> state,
                          const Body& body) {
    const std::vector<Type> types = typesOf(kernel_, state);
    const bool isFold = !state.empty();
    state.push_back(over.hasLanes ? lane_ : parent.out.constant(Type::I32, 0));
    std::vector<ir::OpId> detached;
    const ir::OpId id = Builder(kernel_, detached).loop(state, types);
    state = kernel_[id].regions[0].parameters;
    const Value counter = state.back();
    state.pop_back();

    Scope scope{parent.out.inside(id), &parent, over.axis, {}, isFold, over.hasLanes || parent.lanesDiffer};
    Builder& out = scope.out;
    const ir::OpId done = out.ifElse(out.emit(Opcode::SLe, {range.count, counter}));
    out.inside(done).breakFrom(id, state);
    out.inside(done, 1).breakFrom(done);
    scope.index = out.emit(Opcode::Add, {range.start, out.emit(Opcode::SExt, Type::I64, {counter})});
    body(scope, state);
    state.push_back(out.withConstant(Opcode::Add, counter, over.hasLanes ? kLanes : 1));
    out.continueWith(id, state);
    parent.out.append(id);
    return kernel_[id].results;
  }

  /// The outputs that have `depth` axes are computed before the loops from `depth` on and stored after them, so that
  /// every load precedes the store of its element.
  void emitLevel(Scope& scope, size_t depth) {
    std::vector<std::vector<Value>> stores;
    for (const size_t i : nest_->outputs) {
      const TilePlan::Output& output = plan_.outputs[i];
      if (output.access.strides.size() != depth) continue;
      stores.push_back({address(scope, output.access), value(scope, output.value)});
    }
    if (nest_->transposed && depth + 2 == nest_->loops.size()) copyTile(scope, *nest_->transposed);
    if (depth < nest_->loops.size()) {
      loop(scope, nest_->loops[depth], ranges_[depth], {},
           [&](Scope& inner, std::vector<Value>& /*state*/) { emitLevel(inner, depth + 1); });
    }
    const auto storeAll = [&](Builder& out) {
      for (const auto& operands : stores) out.access(Opcode::Store, operands, {sizeOf(kernel_.typeOf(operands[1]))});
    };
    if (scope.lanesDiffer || stores.empty()) return storeAll(scope.out);
    orderLanes(scope.out);
    when(scope.out, scope.out.withConstant(Opcode::Eq, lane_, 0), storeAll);
  }

  /// Runs the last two loops the other way round, so that the lanes read along a line.
  void copyTile(Scope& scope, NodeId id) {
    const size_t last = nest_->loops.size() - 1;
    if (kernel_.variables.empty()) {
      kernel_.addVariable({.name = "tile", .size = sizeof(uint64_t) * kTransposeTile * kTilePitch, .alignment = 64});
    }
    syncLanes(scope.out);
    loop(scope, {nest_->loops[last].axis}, ranges_[last], {}, [&](Scope& line, std::vector<Value>& /*state*/) {
      loop(line, {nest_->loops[last - 1].axis, {}, true}, ranges_[last - 1], {},
           [&](Scope& cell, std::vector<Value>& /*state*/) {
             cell.out.access(Opcode::Store, {placeInTile(cell, id), load(cell, id)}, {sizeOf(plan_[id].type)});
           });
    });
    syncLanes(scope.out);
  }

  Value placeInTile(Scope& scope, NodeId id) {
    Builder& out = scope.out;
    const auto within = [&](size_t loop) {
      return out.emit(Opcode::Sub, {scope.over(nest_->loops[loop].axis)->index, ranges_[loop].start});
    };
    const Value line = out.withConstant(Opcode::Mul, within(ranges_.size() - 1), kTilePitch);
    const Value element = out.emit(Opcode::Add, {line, within(ranges_.size() - 2)});
    return out.emit(Opcode::PtrAdd,
                    {out.leaf(Opcode::Address, 0), out.withConstant(Opcode::Mul, element, sizeOf(plan_[id].type))});
  }

  static void syncLanes(Builder& out) { out.emit(Opcode::SyncWarp, {out.constant(Type::I32, UINT32_MAX)}); }

  /// Keeps a lane from overwriting what another has yet to read.
  void orderLanes(Builder& out) const {
    if (isInPlace_) syncLanes(out);
  }

  Value address(Scope& scope, const TilePlan::Access& access) {
    Builder& out = scope.out;
    Value element = size(out, access.offset);
    for (const auto& [axis, stride] : access.strides) {
      element = out.emit(Opcode::Add, {element, out.emit(Opcode::Mul, {scope.over(axis)->index, size(out, stride)})});
    }
    const Value offset = out.withConstant(Opcode::Mul, element, sizeOf(plan_.parameters[access.tensor].type));
    return out.emit(Opcode::PtrAdd, {kernel_.parameters[access.tensor].value, offset});
  }

  Value value(Scope& scope, NodeId id) {
    if (scope.parent != nullptr && (free_[id] >> scope.axis & 1) == 0) return value(*scope.parent, id);
    Value& known = scope.values[id];
    if (!known) known = compute(scope, id);
    return known;
  }

  Value compute(Scope& scope, NodeId id) {
    const TilePlan::Node& node = plan_[id];
    if (node.kind == Kind::Constant) return scope.out.constant(node.type, node.immediate);
    if (node.kind == Kind::Scalar) return kernel_.parameters[node.immediate].value;
    if (node.kind == Kind::Reduce) return fold(scope, node);
    if (id == nest_->transposed && !scope.isFold)
      return scope.out.load(node.type, placeInTile(scope, id), {sizeOf(node.type)});
    if (node.kind == Kind::Load) return load(scope, id);
    std::vector<Value> operands;
    operands.reserve(node.operands.size());
    for (const NodeId operand : node.operands) operands.push_back(value(scope, operand));
    return scope.out.emit(node.opcode, node.type, std::move(operands));
  }

  Value load(Scope& scope, NodeId id) {
    checkLoad(scope, fixed_[id].access);
    return scope.out.load(plan_[id].type, address(scope, plan_[id].access), {sizeOf(plan_[id].type)});
  }

  /// The lanes share a fold where they are free, and otherwise each runs its own.
  Value fold(Scope& scope, const TilePlan::Node& node) {
    Builder& out = scope.out;
    const Value identity = out.constant(node.type, identityOf(node.opcode, node.type));
    // What an empty fold would hoist may not be there to load.
    if (*fixed_.axes[node.axis].extent.constant() <= 0) return identity;
    Value count = extent(out, node.axis);
    if (node.upTo) {
      const Value last = out.emit(Opcode::Trunc, Type::I32, {scope.over(*node.upTo)->index});
      count = out.emit(Opcode::SMin, {count, out.withConstant(Opcode::Add, last, 1)});
    }
    const auto step = [&](Scope& inner, std::vector<Value>& state) {
      state[0] = inner.out.emit(node.opcode, {state[0], value(inner, node.operands[0])});
    };
    Value total =
        loop(scope, {node.axis, {}, !scope.lanesDiffer}, {out.constant(Type::I64, 0), count}, {identity}, step)[0];
    if (scope.lanesDiffer) return total;
    const auto word = [&](uint32_t bits) { return out.constant(Type::I32, bits); };
    for (uint32_t distance = kLanes / 2; distance != 0; distance /= 2) {
      const Value other = out.emit(Opcode::ShuffleXor, {word(UINT32_MAX), total, word(distance), word(kLanes)});
      total = out.emit(node.opcode, {total, other});
    }
    orderLanes(out);
    return total;
  }

  /// A load of a tensor that is written must see only what this block will store later.
  void checkLoad(const Scope& scope, const TilePlan::Access& load) {
    const auto writes = [&](const TilePlan::Output& output) { return output.access.tensor == load.tensor; };
    if (std::ranges::none_of(plan_.outputs, writes)) return;
    isInPlace_ = true;
    const TilePlan::Access asStored = inOutputAxes(scope, load);
    const auto matches = [&](size_t i) { return fixed_.outputs[i].access == asStored; };
    if (std::ranges::none_of(nest_->outputs, matches)) {
      refuse(fmt::format("the plan reads elements of `{}` that another block may write",
                         plan_.parameters[load.tensor].name));
    }
  }

  /// Renames each folded axis to one of the same extent that the block has yet to run in full, or else to kMaxAxes.
  TilePlan::Access inOutputAxes(const Scope& scope, const TilePlan::Access& load) const {
    const Scope* level = &scope;
    while (level->isFold) level = level->parent;
    TilePlan::Access renamed{load.tensor, load.offset};
    for (const auto& [axis, stride] : load.strides) {
      const Size& length = fixed_.axes[axis].extent;
      const auto twin = std::ranges::find_if(nest_->loops, [&](const Nest::Loop& loop) {
        return !loop.tile && level->over(loop.axis) == nullptr && !renamed.strides.contains(loop.axis) &&
               fixed_.axes[loop.axis].extent == length;
      });
      renamed.strides[!scope.over(axis)->isFold ? axis : twin != nest_->loops.end() ? twin->axis : kMaxAxes] = stride;
    }
    return renamed;
  }

  const TilePlan& plan_;
  TilePlan fixed_;
  std::vector<uint64_t> free_;
  ir::Kernel& kernel_;
  Builder entry_;
  std::vector<Value> variables_;  ///< None for those of the original launch's geometry, which become constants.
  std::vector<int64_t> geometry_;
  Value lane_;
  const Nest* nest_ = nullptr;
  std::vector<Range> ranges_;  ///< This block's, in each of the nest's loops.
  bool isInPlace_ = false;
};

}  // namespace

LoweredPlan lower(const TilePlan& plan, const Shape& shape) {
  LoweredPlan lowered{.block = {kLanes}};
  ir::Kernel& kernel = lowered.program.kernels.emplace_back();
  kernel.name = kernel.symbol = "plan";
  lowered.grid.x = Lowering(plan, shape, kernel).run();
  return lowered;
}

}  // namespace rewarp::intent
