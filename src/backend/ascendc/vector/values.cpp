#include "backend/ascendc/vector/values.h"

#include <fmt/core.h>

#include <algorithm>

#include "backend/ascendc/vector/refusal.h"

namespace rewarp::ascendc::vector {
namespace {

using ir::Type;
using Node = TilePlan::Node;
using Kind = Node::Kind;

bool writes(std::span<const TilePlan::Output> outputs, uint32_t tensor) {
  return std::ranges::any_of(outputs, [&](const TilePlan::Output& output) { return output.access.tensor == tensor; });
}

}  // namespace

std::string newIndex(Listing& listing, const TilePlan::Axis& axis) { return listing.newName(axis.name.substr(0, 1)); }

Values::Values(const TilePlan& plan, const VectorStage& stage, Tiling& tiling, Listing& listing)
    : plan_(plan), stage_(stage), free_(freeAxes(plan)), tiling_(tiling), listing_(listing), operations_(listing) {}

Values::Key Values::keyOf(NodeId id) const {
  Key key{id, {}};
  for (const auto& [axis, index] : scope_.indices) {
    if ((free_[id] & bitOf(axis)) != 0) key.second.push_back(index.variable);
  }
  return key;
}

uint64_t Values::boundAxes() const {
  uint64_t axes = 0;
  for (const auto& [axis, index] : scope_.indices) axes |= bitOf(axis);
  return axes;
}

std::optional<AxisId> Values::laneOf(NodeId id) const {
  for (const auto& [axis, index] : scope_.indices) {
    if ((free_[id] & bitOf(axis)) != 0 && !index.count.empty()) return axis;
  }
  return std::nullopt;
}

std::vector<NodeId> Values::partsOf(NodeId root, uint64_t available, uint64_t needed) const {
  std::set<NodeId> parts;
  std::set<std::pair<NodeId, uint64_t>> seen;
  for (std::vector<std::pair<NodeId, uint64_t>> work{{root, available}}; !work.empty();) {
    const auto [id, axes] = work.back();
    work.pop_back();
    if ((free_[id] & needed) != needed || !seen.emplace(id, axes).second) continue;
    if ((free_[id] & ~axes) == 0) {
      parts.insert(id);
      continue;
    }
    // Under a fold, its axis is another index than any of that name outside.
    const uint64_t inner = plan_[id].kind == Kind::Reduce ? axes & ~bitOf(plan_[id].axis) : axes;
    for (const NodeId operand : plan_[id].operands) work.emplace_back(operand, inner);
  }
  return {parts.begin(), parts.end()};
}

void Values::hoist(NodeId root, AxisId axis) {
  for (const NodeId part : partsOf(root, boundAxes() & ~bitOf(axis), 0)) at(part);
}

void Values::openTiles(AxisId axis, const std::string& begin, const std::string& end, bool isOutput) {
  const std::string first = newIndex(listing_, plan_.axes[axis]);
  listing_.openLoop(fmt::format("int64_t {0} = {1}; {0} < {2}; {0} += split.tile", first, begin, end));
  listing_.add(fmt::format("const int32_t {0}_count = Count({1} - {0}, split.tile);", first, end));
  bind(axis, {first, end, first + "_count", isOutput});
  laneAxes_.insert(axis);
}

std::string Values::indexOf(const TilePlan::Access& access) {
  std::map<AxisId, std::string> variables;
  for (const auto& [axis, index] : scope_.indices) variables[axis] = index.variable;
  return tiling_.index(access, variables);
}

Value Values::at(NodeId id) {
  const Key key = keyOf(id);
  if (const auto found = scope_.known.find(key); found != scope_.known.end()) return found->second;
  const Value value = compute(id);
  return scope_.known[key] = value;
}

Value Values::compute(NodeId id) {
  const Node& node = plan_[id];
  if (node.type != Type::I1 && (node.type != Type::I64 || node.kind == Kind::Load)) elementTypeOf(node.type);
  switch (node.kind) {
    case Kind::Constant:
      if (isFloat(node.type))
        return {tiling_.real(static_cast<float>(decodeFloat(node.immediate, node.type))), node.type};
      if (node.type == Type::I1) return {node.immediate != 0 ? "true" : "false", node.type};
      if (node.type == Type::I8) return {std::to_string(node.immediate), node.type};
      return {std::to_string(signExtend(node.immediate, node.type)), node.type};
    case Kind::Scalar: return {tiling_.scalar(node.immediate), node.type};
    case Kind::Load: return load(id);
    case Kind::Map: {
      std::vector<Value> operands;
      operands.reserve(node.operands.size());
      for (const NodeId operand : node.operands) operands.push_back(at(operand));
      return operations_.map(node, operands);
    }
    case Kind::Reduce: break;
  }

  std::string end = tiling_.extent(node.axis);
  if (node.upTo) {
    const Index& last = scope_.indices.at(*node.upTo);
    if (!last.count.empty()) throw Refusal("folds another number of terms for each element of a row");
    end = operations_.name(fmt::format("Least({}, {} + 1)", end, last.variable), Type::I64).text;
  }
  const std::optional<AxisId> lane = laneOf(id);
  return operations_.round(lane ? foldEachLane(id, *lane, end) : foldAlongLanes(id, "0", end), node.type);
}

/// A plan's loads see memory as it was before the launch, but the kernels store as they go.
void Values::requireUnchanged(const TilePlan::Access& access) const {
  if (!writes(plan_.outputs, access.tensor) || !writes(plan_.outputs, stage_.outputs[0].access.tensor)) return;
  // Before its first store, a core may read the row that it is about to store.
  const bool isBeforeRow = stage_.lane && !scope_.indices.contains(*stage_.lane);
  TilePlan::Access own{access.tensor, access.offset};
  bool isOwn = true;
  for (const auto& [axis, stride] : access.strides) {
    if (scope_.indices.at(axis).isOutput) {
      own.strides[axis] = stride;
    } else {
      isOwn = isOwn && isBeforeRow && plan_.axes[axis].extent == plan_.axes[*stage_.lane].extent &&
              own.strides.emplace(*stage_.lane, stride).second;
    }
  }
  if (isOwn && std::ranges::count(stage_.outputs, own, &TilePlan::Output::access) != 0) return;
  throw Refusal(fmt::format("reads elements of `{}` that another core may have overwritten",
                            plan_.parameters[access.tensor].name),
                ir::Opcode::Store);
}

Value Values::load(NodeId id) {
  const TilePlan::Access& access = plan_[id].access;
  requireUnchanged(access);
  const std::optional<AxisId> lane = laneOf(id);
  const bool isStrided = lane && strideOf(access, *lane) != 1;
  const std::string pool = plan_.parameters[access.tensor].name + (isStrided ? "_column" : "_row");
  readers_[pool] = {access.tensor, isStrided};
  const std::string reader = listing_.newBuffer(pool);
  Value tile{reader + ".tile", plan_[id].type, lane ? scope_.indices.at(*lane).count : "1"};
  if (!isStrided) {
    listing_.add(fmt::format("{}.Read({}, {});", reader, indexOf(access), tile.count));
    return lane ? tile : operations_.elementOf(tile, "0");
  }

  std::string columns = "1";
  for (const auto& [axis, stride] : access.strides) {
    const Index& index = scope_.indices.at(axis);
    if (stride == 1 && !writes(plan_.outputs, access.tensor)) columns = index.end + " - " + index.variable;
  }
  listing_.add(fmt::format("{}.Read({}, {}, {}, {});", reader, indexOf(access), tiling_.stride(access, *lane),
                           tile.count, columns));
  return tile;
}

Value Values::shareOf(NodeId fold, const std::string& part, const std::string& parts) {
  const std::string extent = tiling_.extent(plan_[fold].axis);
  const Value begin = operations_.name(fmt::format("Share({}, {}, {})", extent, part, parts), Type::I64);
  const Value end = operations_.name(fmt::format("Share({}, {} + 1, {})", extent, part, parts), Type::I64);
  return foldAlongLanes(fold, begin.text, end.text);
}

Value Values::foldAlongLanes(NodeId id, const std::string& begin, const std::string& end) {
  const Node& fold = plan_[id];
  hoist(fold.operands[0], fold.axis);
  Value total = operations_.startFold(fold, "");
  const Scope outer = scope_;
  openTiles(fold.axis, begin, end);
  const std::string count = scope_.indices.at(fold.axis).count;
  operations_.continueFold(fold.opcode, total, operations_.spread(at(fold.operands[0]), count));
  listing_.closeLoop();
  scope_ = outer;
  return total;
}

Value Values::foldEachLane(NodeId id, AxisId lane, const std::string& end) {
  const Node& fold = plan_[id];
  hoist(fold.operands[0], fold.axis);
  Value total = operations_.startFold(fold, scope_.indices.at(lane).count);
  const Scope outer = scope_;

  // What is the same in every lane, as a row of a product's left factor is, is computed a tile of terms at a time.
  uint64_t scalars = bitOf(fold.axis);
  for (const auto& [axis, index] : scope_.indices) scalars |= index.count.empty() ? bitOf(axis) : 0;
  std::vector<std::pair<NodeId, Value>> factors;
  openTiles(fold.axis, "0", end);
  for (const NodeId part : partsOf(fold.operands[0], scalars, bitOf(fold.axis))) factors.emplace_back(part, at(part));

  const Index terms = scope_.indices.at(fold.axis);
  const std::string index = newIndex(listing_, plan_.axes[fold.axis]);
  listing_.openLoop(fmt::format("int64_t {0} = {1}; {0} < {1} + {2}; ++{0}", index, terms.variable, terms.count));
  bind(fold.axis, {index, end});
  for (const auto& [part, tile] : factors) {
    scope_.known[keyOf(part)] = operations_.elementOf(tile, fmt::format("({} - {})", index, terms.variable));
  }
  operations_.continueFold(fold.opcode, total, at(fold.operands[0]));
  listing_.closeLoop();
  listing_.closeLoop();
  scope_ = outer;
  return total;
}

}  // namespace rewarp::ascendc::vector
