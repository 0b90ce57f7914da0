#include "backend/ptx/match_product.h"

#include <fmt/core.h>

#include <algorithm>

#include "ir/builder.h"

namespace rewarp::nvptx {
namespace {

using intent::AxisId;
using intent::NodeId;
using intent::TilePlan;
using ir::Opcode;
using ir::Type;
using ir::Value;
using Kind = TilePlan::Node::Kind;

/// Below this, most of each `mma` would be padding.
constexpr int64_t kLeastExtent = 16;
constexpr const char* kNoProduct = "what it is proved to compute is not one matrix product";

int64_t strideOf(const TilePlan::Access& access, AxisId axis) {
  return access.strides.contains(axis) ? *access.strides.at(axis).constant() : 0;
}

class Matcher {
 public:
  explicit Matcher(const TilePlan& plan) : plan_(plan) {}

  std::string match(Product& product) {
    if (plan_.outputs.size() != 1) return kNoProduct;
    const TilePlan::Output& output = plan_.outputs[0];
    std::vector<NodeId> sums;
    for (const NodeId id : nodesUnder(plan_, output.value)) {
      const TilePlan::Node& node = plan_[id];
      if (node.kind == Kind::Reduce) sums.push_back(id);
      if (node.kind == Kind::Load && node.access.tensor == output.access.tensor && node.access != output.access) {
        return "it reads other elements of its output";
      }
    }
    if (sums.size() != 1) return kNoProduct;
    const TilePlan::Node& sum = plan_[sums[0]];
    const TilePlan::Node& term = unconverted(sum.operands[0]);
    if (sum.opcode != Opcode::FAdd || sum.upTo || term.kind != Kind::Map || term.opcode != Opcode::FMul)
      return kNoProduct;
    const TilePlan::Node& a = unconverted(term.operands[0]);
    const TilePlan::Node& b = unconverted(term.operands[1]);
    if (a.kind != Kind::Load || b.kind != Kind::Load || output.access.strides.contains(sum.axis)) return kNoProduct;
    if (a.type != b.type || a.type == Type::F64) {
      return fmt::format("the tensor cores do not multiply {} by {}", nameOf(a.type), nameOf(b.type));
    }
    return describe(product, sum.axis, a, b);
  }

  ir::Kernel makeEpilogue(const ir::Kernel& original) {
    ir::Kernel kernel;
    kernel.name = original.name;
    for (const ir::Parameter& parameter : original.parameters)
      kernel.addParameter(parameter, original.typeOf(parameter.value));
    ir::Builder b(kernel, kernel.body.ops, original.location);
    indices_[rows_] = kernel.addParameter({.name = "row"}, Type::I64);
    indices_[columns_] = kernel.addParameter({.name = "column"}, Type::I64);
    Value rest = kernel.addParameter({.name = "batch"}, Type::I64);
    sum_ = kernel.addParameter({.name = "sum"}, Type::F32);
    for (const AxisId axis : batch_) {
      indices_[axis] = b.withConstant(Opcode::URem, rest, extentOf(axis));
      rest = b.withConstant(Opcode::UDiv, rest, extentOf(axis));
    }
    const TilePlan::Output& output = plan_.outputs[0];
    const Value value = emit(b, output.value);
    b.access(Opcode::Store, {addressOf(b, output.access), value}, {.alignment = sizeOf(kernel.typeOf(value))});
    b.emit(Opcode::Exit);
    return kernel;
  }

 private:
  /// Skips the conversions that lose nothing.
  const TilePlan::Node& unconverted(NodeId id) const {
    const TilePlan::Node& node = plan_[id];
    const bool widens = node.kind == Kind::Map && node.opcode == Opcode::FConvert &&
                        sizeOf(node.type) > sizeOf(plan_[node.operands[0]].type);
    return widens ? unconverted(node.operands[0]) : node;
  }

  int64_t extentOf(AxisId axis) const { return *plan_.axes[axis].extent.constant(); }

  /// The longest of the output's axes along which only `own` moves.
  std::optional<AxisId> longestAxis(const TilePlan::Access& own, const TilePlan::Access& other) const {
    std::optional<AxisId> longest;
    for (const auto& [axis, stride] : plan_.outputs[0].access.strides) {
      if (strideOf(own, axis) == 0 || strideOf(other, axis) != 0) continue;
      if (!longest || extentOf(axis) > extentOf(*longest)) longest = axis;
    }
    return longest;
  }

  std::string describe(Product& product, AxisId depth, const TilePlan::Node& a, const TilePlan::Node& b) {
    const TilePlan::Access& output = plan_.outputs[0].access;
    const TilePlan::Access* left = &a.access;
    const TilePlan::Access* right = &b.access;
    const std::optional<AxisId> rows = longestAxis(*left, *right), columns = longestAxis(*right, *left);
    if (!rows || !columns || left->tensor == output.tensor || right->tensor == output.tensor) return kNoProduct;
    rows_ = *rows;
    columns_ = *columns;
    // Neighbouring lanes hold neighbouring columns.
    if (std::abs(strideOf(output, rows_)) < std::abs(strideOf(output, columns_))) {
      std::swap(left, right);
      std::swap(rows_, columns_);
    }
    product = {.element = a.type, .depth = extentOf(depth)};
    for (const auto& [axis, stride] : output.strides) {
      if (axis != rows_ && axis != columns_) product.batch.push_back(extentOf(batch_.emplace_back(axis)));
    }
    const auto factorOf = [&](const TilePlan::Access& access, AxisId outer) {
      Product::Factor factor{access.tensor, *access.offset.constant(), extentOf(outer), strideOf(access, outer),
                             strideOf(access, depth)};
      for (const AxisId axis : batch_) factor.batchStrides.push_back(strideOf(access, axis));
      return factor;
    };
    product.left = factorOf(*left, rows_);
    product.right = factorOf(*right, columns_);
    if (std::min({product.left.extent, product.right.extent, product.depth}) < kLeastExtent) {
      return fmt::format("a product of {} x {} x {} has an extent below {}", product.left.extent, product.right.extent,
                         product.depth, kLeastExtent);
    }
    return product.blocks() > 0 && product.blocks() <= INT32_MAX ? "" : "its tiles do not fit a grid";
  }

  Value addressOf(ir::Builder& b, const TilePlan::Access& access) const {
    Value index = b.constant(Type::I64, *access.offset.constant());
    for (const auto& [axis, stride] : access.strides) {
      index = b.emit(Opcode::Add, {index, b.withConstant(Opcode::Mul, indices_.at(axis), *stride.constant())});
    }
    const Value bytes = b.withConstant(Opcode::Mul, index, sizeOf(plan_.parameters[access.tensor].type));
    return b.emit(Opcode::PtrAdd, {b.kernel().parameters[access.tensor].value, bytes});
  }

  Value emit(ir::Builder& b, NodeId id) {
    const TilePlan::Node& node = plan_[id];
    Value& value = values_[id];
    if (value) return value;
    switch (node.kind) {
      case Kind::Constant: return value = b.constant(node.type, node.immediate);
      case Kind::Scalar: return value = b.kernel().parameters[node.immediate].value;
      case Kind::Load: return value = b.load(node.type, addressOf(b, node.access), {.alignment = sizeOf(node.type)});
      case Kind::Reduce: return value = b.emit(Opcode::FConvert, node.type, {sum_});
      case Kind::Map: break;
    }
    std::vector<Value> operands;
    operands.reserve(node.operands.size());
    for (const NodeId operand : node.operands) operands.push_back(emit(b, operand));
    return value = b.emit(node.opcode, node.type, std::move(operands));
  }

  const TilePlan& plan_;
  AxisId rows_ = 0, columns_ = 0;
  std::vector<AxisId> batch_;
  std::map<AxisId, Value> indices_;
  std::map<NodeId, Value> values_;
  Value sum_;
};

}  // namespace

std::string matchProduct(const TilePlan& plan, const ir::Kernel& kernel, Product& product, ir::Kernel& epilogue) {
  Matcher matcher(plan);
  std::string reason = matcher.match(product);
  if (reason.empty()) epilogue = matcher.makeEpilogue(kernel);
  return reason;
}

}  // namespace rewarp::nvptx
