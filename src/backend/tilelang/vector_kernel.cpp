#include <fmt/format.h>

#include <algorithm>

#include "backend/tilelang/blocks.h"
#include "backend/tilelang/expressions.h"
#include "backend/tilelang/kernels.h"

namespace rewarp::tilelang {
namespace {

using ascendc::vector::VectorStage;
using ir::Opcode;
using ir::Type;
using Node = TilePlan::Node;
using Kind = Node::Kind;

/// A longer expression gets a name.
constexpr size_t kLongestExpression = 56;
/// TileLang puts an expression in each place that has its name, which can double the size at every step. So one of more
/// nodes gets a variable.
constexpr size_t kHeaviestExpression = 12;

class VectorWriter {
 public:
  VectorWriter(const VectorStage& stage, const Module& module)
      : stage_(stage), module_(module), plan_(module.plan), free_(freeAxes(plan_)), signature_(module) {}

  Kernel write(const std::string& name) {
    std::vector<Digit> digits;
    for (const auto& [axis, stride] : stage_.outputs[0].access.strides) {
      if (axis == stage_.lane) continue;
      scope_.indices[axis] = fresh(plan_.axes[axis].name);
      digits.push_back({scope_.indices[axis], signature_.extent(axis)});
    }
    for (const TilePlan::Output& output : stage_.outputs) prepare(output.value);

    if (stage_.lane) {
      const std::string extent = signature_.extent(*stage_.lane);
      const Digit tile{fresh("tile"), fmt::format("T.ceildiv({}, TILE)", extent)};
      // A block that has folded a row goes on to store all of it.
      if (scope_.folds.empty()) {
        digits.push_back(tile);
      } else {
        body_.open(fmt::format("for {} in T.serial({})", tile.name, tile.count));
      }
      scope_.lanes = {*stage_.lane, tile.name, extent};
      for (const TilePlan::Output& output : stage_.outputs) prepare(output.value);
      openLanes();
    } else if (!isCpu()) {
      openEach("1");
    }
    store();
    return finish(signature_, name, openBlocks(digits, buffers_, module_.dialect), body_);
  }

 private:
  struct Lanes {
    AxisId axis = 0;
    std::string tile;
    std::string end;
  };

  struct Scope {
    std::map<AxisId, std::string> indices;  ///< That of the lanes' axis is here only inside their loop.
    std::optional<Lanes> lanes;
    std::map<NodeId, std::string> folds;  ///< Where each that has been computed is.
  };

  using Values = std::map<NodeId, std::string>;

  bool isCpu() const { return module_.dialect == Dialect::Cpu; }
  std::string fresh(const std::string& base) { return signature_.fresh(base); }

  std::string allocate(const std::string& base, std::string_view size, Type type) {
    const std::string name = fresh(base);
    buffers_ += fmt::format("{} = T.alloc_{}(({},), \"{}\")\n", name, isCpu() ? "local" : "shared", size, heldAs(type));
    return name;
  }

  void openEach(const std::string& count) {
    if (!isCpu()) body_.open("with T.SimtVF(threads=TILE)");
    body_.open(fmt::format("for lane in T.{}({})", isCpu() ? "serial" : "Parallel", count));
  }

  void openLanes() {
    const auto& [axis, tile, end] = *scope_.lanes;
    openEach("TILE");
    const std::string& index = scope_.indices[axis] = fresh(plan_.axes[axis].name);
    body_.line(fmt::format("{} = {} * TILE + lane", index, tile));
    body_.open(fmt::format("if {} < {}", index, end));
  }

  /// Computes each fold under `id` whose axes have indices here, so that none is repeated by a loop that it ignores.
  void prepare(NodeId id) {
    uint64_t known = scope_.lanes ? bitOf(scope_.lanes->axis) : 0;
    for (const auto& [axis, index] : scope_.indices) known |= bitOf(axis);
    std::set<std::pair<NodeId, uint64_t>> seen;
    prepare(id, known, seen);
  }

  void prepare(NodeId id, uint64_t known, std::set<std::pair<NodeId, uint64_t>>& seen) {
    const Node& node = plan_[id];
    if (scope_.folds.contains(id) || !seen.emplace(id, known).second) return;
    const bool isFold = node.kind == Kind::Reduce;
    for (const NodeId operand : node.operands) prepare(operand, isFold ? known & ~bitOf(node.axis) : known, seen);
    if (isFold && (free_[id] & ~known) == 0) fold(id);
  }

  void forget(AxisId axis) {
    scope_.indices.erase(axis);
    std::erase_if(scope_.folds, [&](const auto& entry) { return (free_[entry.first] & bitOf(axis)) != 0; });
  }

  static std::string kindOf(const Node& node) {
    if (node.opcode == Opcode::FAdd || node.opcode == Opcode::Add) return "sum";
    if (node.opcode == Opcode::FMax || node.opcode == Opcode::SMax) return "max";
    if (node.opcode == Opcode::FMin || node.opcode == Opcode::SMin) return "min";
    throw Refusal(fmt::format("folds with `{}`", nameOf(node.opcode)), node.opcode);
  }

  /// Each lane has a total. If the fold depends on the lanes' axis they are its values, and otherwise shares of one.
  void fold(NodeId id) {
    const Node& node = plan_[id];
    const Scope outer = scope_;
    const size_t depth = body_.depth();
    const bool isAcross = scope_.lanes && (free_[id] & bitOf(scope_.lanes->axis)) != 0;
    const bool endsAtLane = isAcross && node.upTo == scope_.lanes->axis;
    const std::string identity = literal(node.type, intent::identityOf(node.opcode, node.type));
    const std::string totals = allocate("lane_" + kindOf(node), "TILE", node.type);
    openEach("TILE");
    body_.line(fmt::format("{}[lane] = {}", totals, identity));
    body_.closeTo(depth);

    std::string end = signature_.extent(node.axis);
    if (node.upTo && !endsAtLane) end = fmt::format("T.min({}, {} + 1)", end, scope_.indices.at(*node.upTo));
    forget(node.axis);
    if (isAcross) {
      scope_.indices[node.axis] = fresh(plan_.axes[node.axis].name);
      body_.open(fmt::format("for {} in T.serial({})", scope_.indices[node.axis], end));
    } else {
      if (scope_.lanes) forget(scope_.lanes->axis);
      scope_.lanes = {node.axis, fresh("tile"), end};
      std::string range = fmt::format("T.ceildiv({}, TILE)", end);
      if (stage_.isPartial && id == stage_.outputs[0].value) {
        range = fmt::format("{}, {}, CORES", outer.indices.begin()->second, range);
      }
      body_.open(fmt::format("for {} in T.serial({})", scope_.lanes->tile, range));
    }
    prepare(node.operands[0]);
    openLanes();
    if (endsAtLane) body_.open(fmt::format("if {} <= {}", scope_.indices[node.axis], scope_.indices[*node.upTo]));
    Values values = scope_.folds;
    const std::string terms[] = {totals + "[lane]", value(node.operands[0], values)};
    body_.line(
        fmt::format("{} = {}", terms[0], bare(apply(node.opcode, node.type, node.type, terms, module_.dialect))));
    body_.closeTo(depth);

    scope_ = outer;
    scope_.folds[id] = roundTo(isAcross ? terms[0] : combine(node, totals, identity), node.type);
  }

  std::string combine(const Node& node, std::string shares, const std::string& identity) {
    const size_t depth = body_.depth();
    const std::string total = allocate("row_" + kindOf(node), "1", node.type);
    std::string result = total;
    if (!isCpu()) {
      body_.open("with T.SimtVF(threads=TILE)");
      const std::string held = fresh("held");
      result = fresh("folded");
      body_.line(fmt::format("{} = T.alloc_fragment((TILE,), \"{}\")", held, heldAs(node.type)));
      body_.line(fmt::format("{} = T.alloc_fragment((1,), \"{}\")", result, heldAs(node.type)));
      body_.line(fmt::format("T.copy({}, {})", shares, held));
      shares = held;
    }
    body_.line(fmt::format("T.fill({}, {})", result, identity));
    body_.line(fmt::format("T.reduce_{}({}, {}, dim=0, clear=False)", kindOf(node), shares, result));
    if (!isCpu()) body_.line(fmt::format("T.copy({}, {})", result, total));
    body_.closeTo(depth);
    return total + "[0]";
  }

  void store() {
    Values values = scope_.folds;
    for (const auto& [access, id] : stage_.outputs) {
      // The store rounds.
      const std::string result = plan_[id].kind == Kind::Map ? map(plan_[id], values) : value(id, values);
      body_.line(fmt::format("{} = {}", signature_.element(access, scope_.indices, true),
                             bare(narrow(result, plan_[id].type))));
    }
  }

  std::string map(const Node& node, Values& values) {
    std::vector<std::string> operands;
    operands.reserve(node.operands.size());
    for (const NodeId operand : node.operands) operands.push_back(value(operand, values));
    return apply(node.opcode, operandType(plan_, node), node.type, operands, module_.dialect);
  }

  std::string value(NodeId id, Values& values) {
    if (const auto found = values.find(id); found != values.end()) return found->second;
    const Node& node = plan_[id];
    if (node.kind == Kind::Constant) return constant(node);
    if (node.kind == Kind::Scalar) return scalar(plan_.parameters[node.immediate]);
    std::string text = node.kind == Kind::Load
                           ? widen(signature_.element(node.access, scope_.indices, false), node.type)
                           : roundTo(map(node, values), node.type);
    size_t& weight = weights_[id] = 1;
    for (const NodeId operand : node.operands) weight += weights_[operand];
    if (weight > kHeaviestExpression) {
      const std::string name = fresh("kept");
      body_.line(fmt::format("{} = T.alloc_var(\"{}\")", name, heldAs(node.type)));
      body_.line(fmt::format("{} = {}", name, bare(text)));
      text = name;
      weight = 1;
    } else if (text.size() > kLongestExpression) {
      const std::string name = fresh("value");
      body_.line(fmt::format("{} = {}", name, bare(text)));
      text = name;
    }
    return values[id] = text;
  }

  /// In a plan for one shape, the divisor of a mean is a constant, and an argument like the other sizes.
  std::string constant(const Node& node) {
    const float number = node.type == Type::F32 ? static_cast<float>(decodeFloat(node.immediate, node.type)) : 0;
    const auto countsTerms = [&](const Node& other) {
      if (other.kind != Kind::Reduce) return false;
      const auto terms = static_cast<float>(plan_.axes[other.axis].extent.constant().value_or(0));
      return terms > 1 && (number == terms || number == 1 / terms);
    };
    if (module_.isForOneShape && std::ranges::any_of(plan_.nodes, countsTerms)) {
      return signature_.scalar("mean_factor", "float32", fmt::format("{:#}", static_cast<double>(number)));
    }
    return literal(node.type, node.immediate);
  }

  std::string scalar(const TilePlan::Parameter& parameter) {
    const bool isNarrow = isInteger(parameter.type) && bitWidth(parameter.type) < 32;
    const std::string name =
        signature_.scalar(parameter.name, isNarrow ? "int32" : heldAs(parameter.type), parameter.name);
    if (parameter.type == Type::I1) return fmt::format("({} != 0)", name);
    return isNarrow ? fmt::format("T.cast({}, \"{}\")", name, dtypeOf(parameter.type)) : name;
  }

  const VectorStage& stage_;
  const Module& module_;
  const TilePlan& plan_;
  const std::vector<uint64_t> free_;
  Signature signature_;
  Scope scope_;
  std::map<NodeId, size_t> weights_;
  std::string buffers_;
  Script body_;
};

}  // namespace

Kernel vectorKernel(const VectorStage& stage, const Module& module, const std::string& name) {
  return VectorWriter(stage, module).write(name);
}

}  // namespace rewarp::tilelang
