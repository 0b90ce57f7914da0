#include "backend/tilelang/kernels.h"

#include <fmt/format.h>

#include <algorithm>

#include "backend/ascendc/project/templates.h"
#include "backend/tilelang/expressions.h"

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

/// A variable that the block's number gives, and how many values it has.
struct Digit {
  std::string name;
  std::string count;
};

void addLines(Script& script, const std::string& lines) {
  for (size_t start = 0; start < lines.size(); start = lines.find('\n', start) + 1) {
    script.line(lines.substr(start, lines.find('\n', start) - start));
  }
}

/// A grid has up to three dimensions. Dividing a block's number instead costs TileLang's prover seconds.
Script openGrid(std::span<const Digit> digits, const std::string& buffers) {
  const size_t looped = digits.size() - std::min<size_t>(digits.size(), 3);
  std::vector<std::string> names;
  std::vector<std::string> counts;
  for (size_t i = digits.size(); i-- > looped;) {
    names.push_back(digits[i].name);
    counts.push_back(digits[i].count);
  }
  Script script;
  script.open(digits.empty() ? "with T.Kernel(1)"
                             : fmt::format(fmt::runtime(digits.size() == 1 ? "with T.Kernel({}) as {}"
                                                                           : "with T.Kernel({}) as ({})"),
                                           fmt::join(counts, ", "), fmt::join(names, ", ")));
  addLines(script, buffers);
  for (const auto& [name, count] : digits.first(looped))
    script.open(fmt::format("for {} in T.serial({})", name, count));
  return script;
}

/// Python's `//` and `%` would round down, for which TileLang emits a test of the signs at each use.
Script openPersistentBlocks(std::span<const Digit> digits, const std::string& buffers) {
  const auto product = [&](size_t first) {
    std::string text;
    for (size_t i = first; i < digits.size(); ++i) text += (i == first ? "" : " * ") + digits[i].count;
    return text.empty() ? "1" : text;
  };
  Script script;
  script.open("with T.Kernel(CORES) as core");
  addLines(script, buffers);
  script.open(fmt::format("for block in T.serial(core, {}, CORES)", product(0)));
  for (size_t i = 0; i < digits.size(); ++i) {
    std::string value = i + 1 < digits.size() ? fmt::format("T.truncdiv(block, {})", product(i + 1)) : "block";
    if (i != 0) value = fmt::format("T.truncmod({}, {})", value, digits[i].count);
    script.line(fmt::format("{} = {}", digits[i].name, value));
  }
  return script;
}

/// Opens what runs once for each value of the digits, of which the last varies fastest.
Script openBlocks(std::span<const Digit> digits, const std::string& buffers, Dialect dialect) {
  return dialect == Dialect::Cpu ? openGrid(digits, buffers) : openPersistentBlocks(digits, buffers);
}

Kernel finish(const Signature& signature, const std::string& name, const Script& head, const Script& body) {
  return {signature.define(name, head.text() + ascendc::prefixLines(std::string(head.depth() * 4, ' '), body.text())),
          signature.call(name)};
}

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

Kernel productKernel(const ascendc::vector::CubeStage& stage, const Module& module, const std::string& name) {
  Signature signature(module);
  std::map<AxisId, std::string> indices;
  std::vector<Digit> digits;
  for (const AxisId axis : stage.batch) {
    indices[axis] = signature.fresh(module.plan.axes[axis].name);
    digits.push_back({indices[axis], signature.extent(axis)});
  }
  std::map<AxisId, Digit> tiles;
  for (const AxisId axis : {stage.m, stage.n, stage.k}) {
    tiles[axis] = {signature.fresh(module.plan.axes[axis].name + "_tile"),
                   fmt::format("T.ceildiv({}, SIDE)", signature.extent(axis))};
  }
  digits.insert(digits.end(), {tiles[stage.m], tiles[stage.n]});
  const std::string left = signature.fresh("left");
  const std::string right = signature.fresh("right");
  const std::string sums = signature.fresh("sums");
  const std::string row = signature.fresh("row");
  const std::string column = signature.fresh("column");
  std::string buffers;
  for (const std::string& tile : {left, right, sums}) buffers += tile + " = T.alloc_local((SIDE, SIDE), \"float32\")\n";

  Script body;
  // Returns whether the element exists.
  const auto openTile = [&](AxisId rows, AxisId columns) {
    body.open(fmt::format("for {}, {} in T.grid(SIDE, SIDE)", row, column));
    for (const auto& [axis, within] : {std::pair(rows, row), std::pair(columns, column)}) {
      indices[axis] = signature.fresh(module.plan.axes[axis].name);
      body.line(fmt::format("{} = {} * SIDE + {}", indices[axis], tiles[axis].name, within));
    }
    return fmt::format("{} < {} and {} < {}", indices[rows], signature.extent(rows), indices[columns],
                       signature.extent(columns));
  };
  const auto read = [&](const std::string& tile, const TilePlan::Access& access, AxisId rows, AxisId columns) {
    const std::string exists = openTile(rows, columns);
    const std::string element =
        widen(signature.element(access, indices, false), module.plan.parameters[access.tensor].type);
    body.line(fmt::format("{}[{}, {}] = T.if_then_else({}, {}, T.float32(0))", tile, row, column, exists, element));
    body.closeTo(1);
  };
  body.line(fmt::format("T.clear({})", sums));
  body.open(fmt::format("for {} in T.serial({})", tiles[stage.k].name, tiles[stage.k].count));
  read(left, stage.a, stage.m, stage.k);
  read(right, stage.b, stage.k, stage.n);
  body.line(fmt::format("T.gemm({}, {}, {})", left, right, sums));
  body.closeTo(0);
  body.open("if " + openTile(stage.m, stage.n));
  body.line(fmt::format("{} = {}[{}, {}]", signature.element(stage.c, indices, true), sums, row, column));
  return finish(signature, name, openBlocks(digits, buffers, module.dialect), body);
}

}  // namespace rewarp::tilelang
