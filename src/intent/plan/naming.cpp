#include "intent/plan/naming.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "intent/plan/coverage.h"
#include "intent/plan/notation.h"
#include "intent/plan/patterns.h"

namespace rewarp::intent {
namespace {

using enum ir::Opcode;

struct Name {
  std::string kind;
  std::string subkind;
  std::string value;  ///< Empty where the plan's own expression says it best.
};
using MaybeName = std::optional<Name>;

/// Matches one output of a specialised plan with each operator's textbook form.
class Namer : Patterns {
 public:
  Namer(const TilePlan& plan, const TilePlan::Output& output, const Shape& shape)
      : Patterns(plan),
        shape_(shape),
        output_(output.access),
        root_(output.value),
        isVariant_(quantizes(plan, output)) {
    for (const NodeId id : nodesUnder(plan, root_)) {
      if (plan[id].kind == Kind::Load) loads_.push_back(plan[id].access);
      hasFolds_ |= plan[id].kind == Kind::Reduce;
      isVariant_ |= misreads(plan[id]);
    }
  }

  Name name() const {
    if (isVariant_) return {hasFolds_ ? "composite" : "elementwise", "fused"};
    const auto isCovered = [&](const Access& access) { return covers(plan_, shape_, {&access, 1}); };
    const bool isWhole = isCovered(output_) && std::ranges::all_of(loads_, isCovered);
    if (!hasFolds_) {
      const auto isAlike = [&](const Access& load) {
        return !hasRows(shape_, load.tensor) || orderOf(load) == orderOf(output_);
      };
      if (!isWhole || !std::ranges::all_of(loads_, isAlike)) return {"elementwise", "fused"};
      if (const MaybeName found = movement()) return *found;
      const bool isPlain = std::ranges::all_of(loads_, [&](const Access& load) {
        const bool isBroadcast = axesByStride(plan_, load).size() < axesByStride(plan_, output_).size();
        return keepsOrder(load) && (!isBroadcast || keepsRows(output_));
      });
      return {"elementwise", isPlain ? elementwise() : "fused"};
    }
    for (const auto matcher : {&Namer::rowFold, &Namer::softmax, &Namer::norm, &Namer::matmul}) {
      if (const MaybeName found = isWhole ? (this->*matcher)() : std::nullopt) return *found;
    }
    // Queries, keys and values may be slices of one tensor.
    const bool isPacked = isCovered(output_) && covers(plan_, shape_, loads_);
    return (isWhole || isPacked ? attention() : std::nullopt).value_or(Name{"composite", "fused"});
  }

 private:
  bool keepsRows(const Access& access) const { return intent::keepsRows(plan_, shape_, access); }

  const std::vector<int64_t>& orderOf(const Access& access) const { return shape_.arguments[access.tensor].order; }

  /// Whether it takes a tensor's elements for another type of their width, or gives the output's one.
  bool misreads(const Node& node) const {
    const auto isAmong = [&](std::initializer_list<ir::Opcode> opcodes) {
      return std::ranges::count(opcodes, node.opcode) != 0;
    };
    const bool isSigned = isAmong({SMin, SMax, SLt, SLe, SExt, SToF, FToS});
    const bool isUnsigned = isAmong({UMin, UMax, ULt, ULe, ZExt, UToF, FToU});
    const auto isOther = [&](const Access& access) {
      const std::optional<DataType> type = shape_.arguments[access.tensor].element;
      if (!type || isFloat(plan_.parameters[access.tensor].type)) return false;
      return isFloat(*type) || (isSignedInteger(*type) ? isUnsigned : isSigned && type != DataType::Bool);
    };
    if (isAmong({FToS, FToU})) return isOther(output_);
    return std::ranges::any_of(node.operands, [&](NodeId id) { return load(id) && isOther(*load(id)); });
  }

  /// Whether an access's last axis is a row of its tensor, and not a column or the whole of a matrix.
  bool endsInRow(const Access& access) const {
    return orderOf(access).empty() && (axesByStride(plan_, access).size() > 1 || !hasRows(shape_, access.tensor));
  }

  /// Whether the axes that a load shares with the output are in the output's order.
  bool keepsOrder(const Access& load) const {
    std::vector<AxisId> mine = axesByStride(plan_, load);
    std::vector<AxisId> outputs = axesByStride(plan_, output_);
    std::erase_if(outputs, [&](AxisId axis) { return std::ranges::count(mine, axis) == 0; });
    std::erase_if(mine, [&](AxisId axis) { return std::ranges::count(outputs, axis) == 0; });
    return mine == outputs;
  }

  MaybeName movement() const {
    const auto converts = [](const Node& node) {
      return node.kind == Kind::Map && infoOf(node.opcode).result == "U" && node.opcode != Bitcast;
    };
    NodeId source = root_;
    while (converts(plan_[source])) source = plan_[source].operands[0];
    const Node& from = plan_[source];
    const ir::Type to = plan_[root_].type;
    if (from.kind != Kind::Load || axesByStride(plan_, from.access).size() != axesByStride(plan_, output_).size()) {
      return std::nullopt;
    }
    // A cast may pass through float, as those of the 16-bit types do, but through nothing that loses more.
    for (NodeId user = root_; user != source && plan_[user].operands[0] != source; user = plan_[user].operands[0]) {
      const Node& step = plan_[plan_[user].operands[0]];
      const bool widens = step.opcode == ZExt || (step.opcode == SExt && plan_[user].opcode == SToF);
      const bool isHarmless =
          step.type == ir::Type::F32 && (bitWidth(from.type) < 32 || (isFloat(to) && bitWidth(to) < 32));
      if (!widens && !isHarmless) return Name{"elementwise", "fused"};
    }
    const std::string value = fmt::format("{}({})", nameOf(to), notate(plan_, from.access));
    if (keepsOrder(from.access)) return from.type == to ? Name{"copy", "copy"} : Name{"copy", "cast", value};
    if (from.type != to) return Name{"composite", "fused", value};
    // One side may join the other's axes, but where both split them, the kernel only shuffles tiles.
    if (!orderOf(output_).empty() || (!keepsRows(from.access) && !keepsRows(output_)))
      return Name{"composite", "fused"};
    if (axesByStride(plan_, output_).size() > 2) return Name{"transpose", "permute"};
    if (!keepsRows(from.access) || !keepsRows(output_)) return Name{"composite", "fused"};
    const auto isDense = [&](const Access& access) {
      const std::vector<AxisId> axes = axesByStride(plan_, access);
      return access.strides.at(axes[1]) == 1 && access.strides.at(axes[0]) == extentOf(axes[1]);
    };
    return Name{"transpose", isDense(from.access) && isDense(output_) ? "2d_contiguous" : "permute"};
  }

  bool isRelu(const Node& node) const {
    const Nodes& operands = node.operands;
    if (node.opcode == FMax || node.opcode == SMax) {
      return (load(operands[0]) && isConstant(operands[1], 0)) || (load(operands[1]) && isConstant(operands[0], 0));
    }
    if (node.opcode != Select) return false;
    const Node& test = plan_[operands[0]];
    if (test.kind != Kind::Map || std::ranges::count(std::array{FLt, FLe, SLt, SLe}, test.opcode) == 0) return false;
    const auto same = [&](NodeId a, NodeId b) {
      return strip(a) == strip(b) || (isConstant(a, 0) && isConstant(b, 0));
    };
    return same(test.operands[0], operands[2]) && same(test.operands[1], operands[1]) &&
           isRelu({.opcode = FMax, .operands = test.operands});
  }

  std::string elementwise() const {
    const Node& node = plan_[strip(root_)];
    if (node.kind != Kind::Map) return "fused";
    if (isRelu(node)) return "relu";
    const bool takesLoads = std::ranges::all_of(node.operands, [&](NodeId id) { return load(id) != nullptr; });
    if (!takesLoads || loads_.size() != node.operands.size()) return "fused";
    if (std::ranges::count(std::array{FAdd, FSub, FMul, FDiv, FMin, FMax, FNeg, FAbs, SMin, SMax}, node.opcode) != 0) {
      return std::string(nameOf(node.opcode).substr(1));
    }
    const bool isNamed =
        has(node.opcode, ir::Maths) || std::ranges::count(std::array{Add, Sub, Mul, Sqrt}, node.opcode) != 0;
    return std::string(isNamed ? nameOf(node.opcode) : "fused");
  }

  MaybeName rowFold() const {
    NodeId folded = root_;
    if (const std::vector<Nodes> parts = addends(root_); parts.size() == 2 && parts[0].size() + parts[1].size() == 2) {
      for (const int side : {0, 1}) {
        if (load(parts[side][0]) && *load(parts[side][0]) == output_ && sum(parts[1 - side][0]))
          folded = parts[1 - side][0];
      }
    }
    const Node& fold = plan_[strip(folded)];
    const Access* x = fold.kind == Kind::Reduce && !fold.upTo ? load(fold.operands[0]) : nullptr;
    if (x == nullptr || !keepsRows(*x)) return std::nullopt;
    std::vector<AxisId> expected = axesByStride(plan_, output_);
    const bool isWhole = expected.empty();
    if (extentOf(fold.axis) != 1) expected.push_back(fold.axis);
    if (axesByStride(plan_, *x) != expected) return std::nullopt;
    if (sum(folded) && isWhole) return Name{"reduce", "sum"};
    if (!endsInRow(*x) || !orderOf(output_).empty()) return std::nullopt;
    if (sum(folded)) return Name{"reduce", "row_sum"};
    const bool isMaximum = fold.opcode == FMax || fold.opcode == SMax || fold.opcode == UMax;
    return isMaximum ? MaybeName({"reduce", "row_max"}) : std::nullopt;
  }

  /// If `own` loads an element and `row` loads its whole row along the axis of `fold`, the output's axis for that row.
  std::optional<AxisId> rowAxis(NodeId own, NodeId row, const Node& fold) const {
    if (!load(own) || !load(row) || fold.upTo || !load(row)->strides.contains(fold.axis)) return std::nullopt;
    if (axesByStride(plan_, *load(own)) != axesByStride(plan_, output_) || !keepsRows(*load(own))) return std::nullopt;
    for (const auto& [axis, stride] : load(own)->strides) {
      Access moved = *load(own);
      moved.strides.erase(axis);
      moved.strides[fold.axis] = stride;
      if (moved == *load(row) && extentOf(axis) == extentOf(fold.axis)) return axis;
    }
    return std::nullopt;
  }

  /// The same where both may have one node subtracted, which is the same for the whole row.
  std::optional<AxisId> shiftedRowAxis(NodeId own, NodeId row, const Node& fold) const {
    const Node* a = map(own, FSub);
    const Node* b = map(row, FSub);
    if (a == nullptr || b == nullptr) return rowAxis(own, row, fold);
    const std::optional<AxisId> axis = rowAxis(a->operands[0], b->operands[0], fold);
    const NodeId shift = a->operands[1];
    return axis && shift == b->operands[1] && !dependsOn(shift, *axis) && !dependsOn(shift, fold.axis) ? axis
                                                                                                       : std::nullopt;
  }

  /// "name(x[r, :])[c]", where `own` is x[r, c] or that less something. Along any other axis it is `fused`.
  Name rowCall(const char* name, NodeId own, AxisId axis, const std::string& arguments = "") const {
    const Access& x = *load(map(own, FSub) != nullptr ? map(own, FSub)->operands[0] : own);
    std::string value = fmt::format("{}({}{})[{}]", name, notate(plan_, x, axis), arguments, plan_.axes[axis].name);
    const std::vector<AxisId> axes = axesByStride(plan_, x);
    const bool isRow = !axes.empty() && axes.back() == axis && endsInRow(x) && orderOf(output_).empty();
    return {isRow ? "reduce" : "composite", isRow ? name : "fused", std::move(value)};
  }

  MaybeName softmax() const {
    const Node* plain = map(root_, FDiv);
    const Node* top = plain != nullptr ? plain : map(root_, FSub);
    const Node* wrapper = top == nullptr     ? nullptr
                          : plain != nullptr ? map(top->operands[0], Exp)
                                             : map(top->operands[1], Log);
    if (wrapper == nullptr) return std::nullopt;
    const NodeId own = plain != nullptr ? wrapper->operands[0] : top->operands[0];
    const Node* total = sum(plain != nullptr ? top->operands[1] : wrapper->operands[0]);
    const Node* term = total != nullptr ? map(total->operands[0], Exp) : nullptr;
    const std::optional<AxisId> axis = term != nullptr ? shiftedRowAxis(own, term->operands[0], *total) : std::nullopt;
    const char* name = plain != nullptr ? "softmax" : "log_softmax";
    return axis ? MaybeName(rowCall(name, own, *axis)) : std::nullopt;
  }

  /// The fold, if this is a sum over the number of its terms.
  const Node* mean(NodeId id) const {
    const Node* quotient = map(id, FDiv);
    const Node* total = quotient != nullptr ? sum(quotient->operands[0]) : nullptr;
    const bool fits =
        total && !total->upTo && isConstant(quotient->operands[1], static_cast<double>(extentOf(total->axis)));
    return fits ? total : nullptr;
  }

  MaybeName norm() const {
    const std::vector<Nodes> parts = addends(root_);
    const Nodes& product = parts[0];
    const Node* root = product.size() == 2 || product.size() == 3 ? map(product[1], Rsqrt) : nullptr;
    if (root == nullptr) return std::nullopt;
    const Node* padded = map(root->operands[0], FAdd);
    if (padded != nullptr && !isUniform(padded->operands[1])) return std::nullopt;
    const Node* total = mean(padded != nullptr ? padded->operands[0] : root->operands[0]);
    const Nodes square = total != nullptr ? factors(total->operands[0]) : Nodes{};
    if (square.size() != 2 || square[0] != square[1]) return std::nullopt;
    const std::optional<AxisId> axis = shiftedRowAxis(product[0], square[0], *total);
    if (!axis) return std::nullopt;

    const Node* centred = map(square[0], FSub);
    const Node* centre = centred != nullptr ? mean(centred->operands[1]) : nullptr;
    const bool isLayer =
        centre != nullptr && centre->axis == total->axis && strip(centre->operands[0]) == strip(centred->operands[0]);
    const auto isWeight = [&](NodeId id) {
      const uint32_t x = load(centred != nullptr ? centred->operands[0] : square[0])->tensor;
      return load(id) && load(id)->tensor != x && axesByStride(plan_, *load(id)) == std::vector{*axis};
    };
    if ((centred != nullptr && !isLayer) || (product.size() == 3 && !isWeight(product[2]))) return std::nullopt;
    if (parts.size() == 2 && !(isLayer && parts[1].size() == 1 && isWeight(parts[1][0]))) return std::nullopt;

    const char* name = isLayer ? "layer_norm" : "rms_norm";
    Name found = rowCall(name, product[0], *axis, padded != nullptr ? ", " + notate(plan_, padded->operands[1]) : "");
    if (product.size() == 3) found.value += " * " + notate(plan_, product[2]);
    if (parts.size() == 2) found.value += " + " + notate(plan_, parts[1][0]);
    return found;
  }

  struct Contraction {
    NodeId left;
    NodeId right;
    AxisId axis;
  };

  /// These factors, if they are scales times one sum of products of two loads.
  std::optional<Contraction> contraction(const Nodes& all) const {
    const Nodes rest = withoutScales(all);
    const Node* total = rest.size() == 1 ? sum(rest[0]) : nullptr;
    const Nodes pair = total != nullptr && !total->upTo ? withoutScales(factors(total->operands[0])) : Nodes{};
    const auto fits = [&](NodeId id) { return load(id) && dependsOn(id, total->axis); };
    if (pair.size() != 2 || !fits(pair[0]) || !fits(pair[1])) return std::nullopt;
    return Contraction{pair[0], pair[1], total->axis};
  }

  MaybeName matmul() const {
    std::vector<Nodes> parts = addends(root_);
    if (parts.size() == 2 && !contraction(parts[0])) std::swap(parts[0], parts[1]);
    const std::optional<Contraction> product = contraction(parts[0]);
    if (!product || !keepsRows(*load(product->left)) || !keepsRows(*load(product->right))) return std::nullopt;
    if (parts.size() == 2) {
      const Nodes old = withoutScales(parts[1]);
      if (old.size() != 1 || !load(old[0]) || axesByStride(plan_, *load(old[0])) != axesByStride(plan_, output_))
        return std::nullopt;
    }
    int counts[4] = {};  // Of the output's axes, by which of the two loads have them.
    for (const AxisId axis : axesByStride(plan_, output_)) {
      ++counts[(dependsOn(product->left, axis) ? 1 : 0) + (dependsOn(product->right, axis) ? 2 : 0)];
    }
    if (counts[0] != 0 || counts[1] + counts[2] == 0 || !keepsRows(output_)) return std::nullopt;
    return Name{"matmul", counts[3] == 0 && counts[1] <= 1 && counts[2] <= 1 ? "gemm" : "batched"};
  }

  MaybeName attention() const {
    const Node* top = map(root_, FDiv);
    const Node* weighted = top != nullptr ? sum(top->operands[0]) : nullptr;
    const Node* total = top != nullptr ? sum(top->operands[1]) : nullptr;
    if (!weighted || !total || weighted->axis != total->axis || weighted->upTo != total->upTo) return std::nullopt;
    const AxisId key = total->axis;
    const Nodes pair = factors(weighted->operands[0]);
    const Node* weight = map(total->operands[0], Exp);
    if (!weight || pair.size() != 2 || pair[0] != strip(total->operands[0]) || !load(pair[1])) return std::nullopt;
    const Node* shifted = map(weight->operands[0], FSub);
    const NodeId score = shifted && !dependsOn(shifted->operands[1], key) ? shifted->operands[0] : weight->operands[0];
    const std::optional<Contraction> product = contraction(factors(score));
    if (!product) return std::nullopt;

    const auto [q, k, v] = std::tuple(product->left, product->right, pair[1]);
    if (dependsOn(q, key) || !dependsOn(k, key) || !dependsOn(v, key)) return std::nullopt;
    int columns = 0;
    for (const AxisId axis : axesByStride(plan_, output_)) {
      const bool isColumn = !dependsOn(q, axis);
      columns += isColumn ? 1 : 0;
      if (isColumn ? dependsOn(k, axis) || !dependsOn(v, axis) : dependsOn(k, axis) != dependsOn(v, axis))
        return std::nullopt;
    }
    if (columns != 1 || (total->upTo && (!dependsOn(q, *total->upTo) || dependsOn(k, *total->upTo))))
      return std::nullopt;
    // Keys that are part of a tensor's axis are a window.
    if (!isOwnAxis(plan_, shape_, *load(k), key) || (total->upTo && extentOf(*total->upTo) != extentOf(key)))
      return std::nullopt;
    const std::string& j = plan_.axes[key].name;
    const std::string range = total->upTo ? fmt::format("{} <= {}", j, plan_.axes[*total->upTo].name) : j;
    return Name{"attention", total->upTo ? "causal" : "full",
                fmt::format("sum({0}, softmax({0}, {1}) * {2})", range, notate(plan_, score), notate(plan_, v))};
  }

  const Shape& shape_;
  const Access& output_;
  NodeId root_;
  bool isVariant_;  ///< It has a step that no named operator has, wherever that is.
  std::vector<Access> loads_;
  bool hasFolds_ = false;
};

}  // namespace

Operator nameOf(const TilePlan& plan, const TilePlan::Output& output, const ir::Kernel& kernel, const Shape& shape) {
  const TilePlan fixed = specialize(plan, shape.values(kernel));
  const TilePlan::Output& target = fixed.outputs.at(std::ranges::find(plan.outputs, output) - plan.outputs.begin());
  const Name name = Namer(fixed, target, shape).name();
  const std::string value = name.value.empty() ? notate(fixed, target.value) : name.value;
  Operator named{name.kind, name.subkind, notate(fixed, target.access) + " = " + value,
                 axesByStride(fixed, target.access)};
  for (const NodeId id : nodesUnder(plan, output.value)) {
    using Kind = TilePlan::Node::Kind;
    const TilePlan::Node& node = plan[id];
    if (node.kind == Kind::Load) named.inputs.push_back(node.access);
    if (node.kind == Kind::Reduce && std::ranges::count(named.reductionAxes, node.axis) == 0) {
      named.reductionAxes.push_back(node.axis);
    }
  }
  // A norm's divisor is a constant, which is the length of a row only while that is one too.
  const auto varies = [&](AxisId axis) { return !plan.axes[axis].extent.constant(); };
  if (named.subkind.ends_with("_norm") && std::ranges::any_of(named.reductionAxes, varies)) {
    named.kind = "composite";
    named.subkind = "fused";
    named.expression = notate(fixed, target.access) + " = " + notate(fixed, target.value);
  }
  return named;
}

}  // namespace rewarp::intent
