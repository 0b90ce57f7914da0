#include "backend/ascendc/vector/stages.h"

#include <algorithm>
#include <set>

#include "backend/ascendc/project/operator.h"
#include "intent/plan/shape.h"

namespace rewarp::ascendc::vector {
namespace {

using ir::Opcode;
using ir::Type;
using Access = TilePlan::Access;
using Node = TilePlan::Node;
using Kind = Node::Kind;

/// A fold of fewer elements is not worth a launch of its own.
constexpr int64_t kShortFold = 8192;

std::vector<AxisId> axesIn(uint64_t axes) {
  std::vector<AxisId> list;
  for (AxisId axis = 0; axis < intent::kMaxAxes; ++axis) {
    if ((axes & bitOf(axis)) != 0) list.push_back(axis);
  }
  return list;
}

class Splitter {
 public:
  explicit Splitter(const TilePlan& plan) : given_(plan), plan_(stages_.plan) {
    plan_ = {.parameters = plan.parameters, .axes = plan.axes, .quotients = plan.quotients};
  }

  Stages split() {
    std::set<NodeId> needed;
    for (const TilePlan::Output& output : given_.outputs) {
      for (const NodeId id : nodesUnder(given_, output.value)) needed.insert(id);
    }
    // A stage computes a node at all of its points, and those beyond the end of a fold may not exist.
    const bool mayStage = std::ranges::all_of(
        given_.nodes, [&](const Node& node) { return !node.upTo || extent(*node.upTo) == extent(node.axis); });

    std::vector<NodeId> copies(given_.nodes.size());
    bool isDone = false;
    for (const NodeId id : needed) {
      Node node = given_[id];
      for (NodeId& operand : node.operands) operand = copies[operand];
      copies[id] = plan_.add(node);
      if (node.kind != Kind::Reduce || node.type != Type::F32 || node.upTo || !mayStage) continue;
      if (std::optional<CubeStage> product = matchProduct(node)) {
        isDone = mayWriteOutput(id, *product);
        product->c = isDone ? given_.outputs[0].access : newWorkspace(product->batch, {product->m, product->n});
        copies[id] = plan_.load(product->c);
        stages_.kernels.emplace_back(std::move(*product));
      } else if (freeAxes(plan_)[copies[id]] == 0 && extent(node.axis).constant().value_or(kShortFold) >= kShortFold) {
        copies[id] = share(copies[id]);
      }
    }
    for (const TilePlan::Output& output : given_.outputs)
      plan_.outputs.push_back({output.access, copies[output.value]});
    if (!isDone) addOutputs();
    return std::move(stages_);
  }

 private:
  const Size& extent(AxisId axis) const { return plan_.axes[axis].extent; }

  /// Dense, with the last axis innermost.
  Access newWorkspace(std::vector<AxisId> axes, std::initializer_list<AxisId> inner) {
    axes.insert(axes.end(), inner);
    Access access{.tensor = static_cast<uint32_t>(plan_.parameters.size())};
    Size elements = 1;
    for (size_t i = axes.size(); i-- > 0;) {
      access.strides[axes[i]] = elements;
      elements = elements * extent(axes[i]);
    }
    std::vector<std::string> names(plan_.parameters.size() + 1, "work" + std::to_string(stages_.workspaces.size()));
    std::ranges::transform(plan_.parameters, names.begin(), &TilePlan::Parameter::name);
    plan_.parameters.push_back({identifiers(names).back(), Type::F32, true});
    stages_.workspaces.push_back(elements);
    return access;
  }

  NodeId share(NodeId fold) {
    if (plan_.axes.size() == intent::kMaxAxes) return fold;
    const auto part = static_cast<AxisId>(plan_.axes.size());
    const size_t cores = given_.parameters.size() + intent::kQuotientVariable + given_.quotients.size();
    plan_.axes.push_back({"p", Size::variable(cores)});
    const Access partials = newWorkspace({}, {part});
    stages_.kernels.emplace_back(VectorStage{.outputs = {{partials, fold}}, .isPartial = true});
    const Opcode opcode = plan_[fold].opcode;
    return plan_.reduce(opcode, part, plan_.load(partials));
  }

  /// The load that a factor is, but for widening.
  std::optional<Access> loadOf(NodeId id) const {
    const Node& node =
        plan_[plan_[id].kind == Kind::Map && plan_[id].opcode == Opcode::FConvert ? plan_[id].operands[0] : id];
    return node.kind == Kind::Load && node.type != Type::F64 ? std::optional(node.access) : std::nullopt;
  }

  bool isDense(const Access& access, AxisId rows, AxisId columns) const {
    return strideOf(access, columns) == 1 && strideOf(access, rows) == extent(columns);
  }

  /// The type of a factor that the cube cores can read where it lies.
  std::optional<Type> typeInPlace(NodeId factor, AxisId side, AxisId k) const {
    const std::optional<Access> load = loadOf(factor);
    if (!load || (!isDense(*load, side, k) && !isDense(*load, k, side))) return std::nullopt;
    return plan_.parameters[load->tensor].type;
  }

  AxisId chooseSide(NodeId factor, uint64_t candidates, AxisId k) const {
    const std::vector<AxisId> axes = axesIn(candidates);
    const auto found =
        std::ranges::find_if(axes, [&](AxisId axis) { return typeInPlace(factor, axis, k).has_value(); });
    return found != axes.end() ? *found : axes.back();
  }

  /// Any other factor is first computed into a workspace, as attention's weights are.
  Access matrixOf(NodeId factor, AxisId rows, AxisId columns, std::optional<Access> inPlace) {
    if (inPlace) return std::move(*inPlace);
    Access access = newWorkspace(axesIn(freeAxes(plan_)[factor] & ~bitOf(rows) & ~bitOf(columns)), {rows, columns});
    const TilePlan::Output output{access, factor};
    stages_.kernels.emplace_back(VectorStage{{output}, chooseLane(output)});
    return access;
  }

  /// Leaves `c` unset.
  std::optional<CubeStage> matchProduct(const Node& fold) {
    const Node& term = plan_[fold.operands[0]];
    if (fold.opcode != Opcode::FAdd || term.kind != Kind::Map || term.opcode != Opcode::FMul) return std::nullopt;
    const std::vector<uint64_t> free = freeAxes(plan_);
    NodeId a = term.operands[0];
    NodeId b = term.operands[1];
    const AxisId k = fold.axis;
    if ((free[a] & free[b] & bitOf(k)) == 0 || (free[a] & ~free[b]) == 0 || (free[b] & ~free[a]) == 0)
      return std::nullopt;

    CubeStage stage{.m = chooseSide(a, free[a] & ~free[b], k), .n = chooseSide(b, free[b] & ~free[a], k), .k = k};
    if (strideOf(given_.outputs[0].access, stage.m) == 1) {
      std::swap(a, b);
      std::swap(stage.m, stage.n);
    }
    stage.batch = axesIn((free[a] | free[b]) & ~bitOf(k) & ~bitOf(stage.m) & ~bitOf(stage.n));
    const std::optional<Type> aType = typeInPlace(a, stage.m, k);
    const std::optional<Type> bType = typeInPlace(b, stage.n, k);
    const Type type = aType && aType == bType ? *aType : Type::F32;
    stage.a = matrixOf(a, stage.m, k, aType == type ? loadOf(a) : std::nullopt);
    stage.b = matrixOf(b, k, stage.n, bType == type ? loadOf(b) : std::nullopt);
    stage.isATransposed = !isDense(stage.a, stage.m, k);
    stage.isBTransposed = !isDense(stage.b, k, stage.n);
    return stage;
  }

  bool mayWriteOutput(NodeId fold, const CubeStage& stage) const {
    const auto& [access, value] = given_.outputs[0];
    if (given_.outputs.size() != 1 || value != fold || access.tensor == stage.a.tensor ||
        access.tensor == stage.b.tensor || !isDense(access, stage.m, stage.n) ||
        access.strides.size() != stage.batch.size() + 2) {
      return false;
    }
    Size elements = extent(stage.m) * extent(stage.n);
    for (size_t i = stage.batch.size(); i-- > 0;) {
      if (strideOf(access, stage.batch[i]) != elements) return false;
      elements = elements * extent(stage.batch[i]);
    }
    return true;
  }

  /// None for a fold of each row, which is better read along the row.
  std::optional<AxisId> chooseLane(const TilePlan::Output& output) const {
    const auto unit = std::ranges::find_if(output.access.strides, [](const auto& entry) { return entry.second == 1; });
    if (unit == output.access.strides.end()) return std::nullopt;
    const AxisId lane = unit->first;
    const std::vector<uint64_t> free = freeAxes(plan_);
    bool foldsRows = false;
    bool foldsColumns = false;
    for (const NodeId id : nodesUnder(plan_, output.value)) {
      if (plan_[id].upTo == lane) return std::nullopt;
      if (plan_[id].kind != Kind::Reduce || (free[id] & bitOf(lane)) == 0) continue;
      for (const NodeId inner : nodesUnder(plan_, id)) {
        const Access& load = plan_[inner].access;
        foldsColumns |= strideOf(load, lane) == 1;
        foldsRows |= load.strides.contains(lane) && strideOf(load, plan_[id].axis) == 1;
      }
    }
    return foldsRows && !foldsColumns ? std::nullopt : std::optional(lane);
  }

  void addOutputs() {
    std::vector<VectorStage> groups;
    for (const TilePlan::Output& output : plan_.outputs) {
      const std::optional<AxisId> lane = chooseLane(output);
      const auto group = std::ranges::find_if(groups, [&](const VectorStage& other) {
        return other.lane == lane && axesOf(other.outputs[0].access) == axesOf(output.access);
      });
      (group != groups.end() ? *group : groups.emplace_back(VectorStage{.lane = lane})).outputs.push_back(output);
    }
    stages_.kernels.insert(stages_.kernels.end(), groups.begin(), groups.end());
  }

  const TilePlan& given_;
  Stages stages_;
  TilePlan& plan_;
};

}  // namespace

Size strideOf(const Access& access, AxisId axis) {
  const auto found = access.strides.find(axis);
  return found != access.strides.end() ? found->second : Size(0);
}

Stages splitIntoStages(const TilePlan& plan) { return Splitter(plan).split(); }

}  // namespace rewarp::ascendc::vector
