#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "backend/ascendc/project/templates.h"
#include "backend/tilelang/expressions.h"
#include "backend/tilelang/kernels.h"
#include "machine/ascend_chips.h"

namespace rewarp::tilelang {
namespace {

using ascendc::vector::strideOf;
using ascendc::vector::VectorStage;
using ir::Opcode;
using ir::Type;
using Node = TilePlan::Node;
using Kind = Node::Kind;

/// In elements. Every copy is then of whole blocks of 32 bytes.
constexpr int64_t kGranule = 16;
constexpr int64_t kLongestMapTile = 2048;
/// The reductions need the rest of the Unified Buffer.
constexpr int64_t kBufferBytes = std::bit_floor(machine::kAscendA2.unifiedBufferBytes);

const char* operationOf(Opcode opcode) {
  switch (opcode) {
    case Opcode::FAdd: return "add";
    case Opcode::FSub: return "sub";
    case Opcode::FMul: return "mul";
    case Opcode::FDiv: return "div";
    case Opcode::FMin: return "min";
    case Opcode::FMax: return "max";
    case Opcode::FAbs: return "abs";
    case Opcode::Sqrt: return "sqrt";
    case Opcode::Exp: return "exp";
    case Opcode::Log: return "ln";
    default: throw Refusal(fmt::format("uses `{}`", nameOf(opcode)), opcode);
  }
}

/// Every value is a tile of float32 in the Unified Buffer. If there are folds, a tile is a whole row.
class TileWriter {
 public:
  TileWriter(const VectorStage& stage, const Module& module) : stage_(stage), module_(module), signature_(module) {
    if (!stage.lane) throw Refusal("stores single elements, not rows");
    if (stage.outputs[0].access.strides.size() > 2) throw Refusal("stores along more than two axes");
  }

  Kernel write(const std::string& name) {
    const int64_t length = extent(*stage_.lane);
    if (length <= 0 || length % kGranule != 0)
      throw Refusal(fmt::format("has rows that are no multiple of {} long", kGranule));
    const bool folds = std::ranges::count(plan_.nodes, Kind::Reduce, &Node::kind) != 0;
    tile_ = folds ? length : std::min(length, kLongestMapTile);
    while (length % tile_ != 0) tile_ -= kGranule;
    tiles_ = length / tile_;
    int64_t blocks = tiles_;
    for (const auto& [axis, stride] : stage_.outputs[0].access.strides)
      blocks *= axis == stage_.lane ? 1 : extent(axis);
    if (blocks <= 0) throw Refusal("stores nothing");
    along_ = *stage_.lane;
    unit_ = signature_.fresh("unit");

    for (const auto& [access, id] : stage_.outputs) {
      const std::string result = narrowed(tileOf(id), plan_[id].type);
      body_.line(fmt::format("T.copy({}, {})", result, slice(access, true)));
    }
    if (bytes_ > kBufferBytes) throw Refusal("holds more than the Unified Buffer does");

    Script head;
    head.open(fmt::format("with T.Kernel({}, is_npu=True) as (core, vid)", (blocks + 1) / 2));
    for (const std::string& buffer : buffers_) head.line(buffer);
    head.line(unit_ + " = core * 2 + vid");
    head.open("with T.Scope(\"V\")");
    head.open(fmt::format("if {} < {}", unit_, blocks));
    return {signature_.define(name, head.text() + ascendc::prefixLines(std::string(12, ' '), body_.text())),
            signature_.call(name)};
  }

 private:
  int64_t fixed(const Size& size) const { return size.at(module_.values).value_or(0); }
  int64_t extent(AxisId axis) const { return fixed(module_.plan.axes[axis].extent); }

  std::string allocate(const std::string& base, Type type, int64_t count) {
    if (!isFloat(type)) throw Refusal(fmt::format("computes with {}", nameOf(type)), {}, type);
    const std::string name = signature_.fresh(base);
    buffers_.push_back(fmt::format("{} = T.alloc_ub(({},), \"{}\")", name, count, dtypeOf(type)));
    bytes_ += count * sizeOf(type);
    return name;
  }

  std::string slice(const TilePlan::Access& access, bool isWritten) {
    if (fixed(strideOf(access, along_)) != 1) throw Refusal("reads elements that are not consecutive along a row");
    std::vector<std::string> terms;
    const std::string row = tiles_ == 1 ? unit_ : fmt::format("{} // {}", unit_, tiles_);
    for (const auto& [axis, stride] : access.strides) {
      if (axis != along_) terms.push_back(fmt::format("{} * {}", row, fixed(stride)));
    }
    if (tiles_ > 1) terms.push_back(fmt::format("{} % {} * {}", unit_, tiles_, tile_));
    if (access.offset != 0 || terms.empty()) terms.push_back(std::to_string(fixed(access.offset)));
    return fmt::format("{0}[{1} : {1} + {2}]", signature_.tensor(access.tensor, isWritten), fmt::join(terms, " + "),
                       tile_);
  }

  std::string cast(const std::string& tile, Type type) {
    const std::string result = allocate("cast", type, tile_);
    body_.line(
        fmt::format("T.tile.cast({}, {}, \"CAST_{}\", {})", result, tile, type == Type::F32 ? "NONE" : "RINT", tile_));
    return result;
  }
  std::string narrowed(const std::string& tile, Type type) { return type == Type::F32 ? tile : cast(tile, type); }
  std::string widened(const std::string& tile, Type type) { return type == Type::F32 ? tile : cast(tile, Type::F32); }

  std::string operate(std::string_view operation, const std::vector<std::string>& operands) {
    const std::string result = allocate("value", Type::F32, tile_);
    body_.line(fmt::format("T.tile.{}({}, {})", operation, result, fmt::join(operands, ", ")));
    return result;
  }

  std::string map(const Node& node) {
    std::vector<std::string> operands;
    operands.reserve(node.operands.size());
    for (const NodeId operand : node.operands) operands.push_back(rounded(operand));
    switch (node.opcode) {
      case Opcode::FConvert: return operands[0];
      case Opcode::FNeg: return operate("mul", {operands[0], "-1.0"});
      case Opcode::Fma: return operate("add", {operate("mul", {operands[0], operands[1]}), operands[2]});
      case Opcode::Rsqrt: return operate("div", {operate("fill", {"1.0"}), operate("sqrt", operands)});
      default: return operate(operationOf(node.opcode), operands);
    }
  }

  std::string fold(NodeId id) {
    const Node& node = plan_[id];
    if (node.upTo || extent(node.axis) != tile_ || (freeAxes(plan_)[id] & bitOf(along_)) != 0) {
      throw Refusal("folds something other than a whole row");
    }
    const AxisId outer = std::exchange(along_, node.axis);
    const std::string terms = rounded(node.operands[0]);
    along_ = outer;
    const std::string total = allocate("total", Type::F32, 1);
    body_.line(fmt::format("T.reduce_{}({}, {}, dim=-1)",
                           node.opcode == Opcode::FAdd ? "sum" : operationOf(node.opcode), terms, total));
    return operate("fill", {total + "[0]"});
  }

  std::string rounded(NodeId id) {
    const Node& node = plan_[id];
    const bool isComputed = node.kind == Kind::Map || node.kind == Kind::Reduce;
    return isComputed ? widened(narrowed(tileOf(id), node.type), node.type) : tileOf(id);
  }

  std::string tileOf(NodeId id) {
    if (const auto found = values_.find(id); found != values_.end()) return found->second;
    const Node& node = plan_[id];
    if (!isFloat(node.type)) throw Refusal(fmt::format("computes with {}", nameOf(node.type)), node.opcode, node.type);
    std::string tile;
    if (node.kind == Kind::Constant) {
      tile = operate("fill", {literal(node.type, node.immediate)});
    } else if (node.kind == Kind::Scalar) {
      const std::string& name = plan_.parameters[node.immediate].name;
      tile = operate("fill", {signature_.scalar(name, "float32", name)});
    } else if (node.kind == Kind::Load) {
      tile = allocate(plan_.parameters[node.access.tensor].name + "_tile", node.type, tile_);
      body_.line(fmt::format("T.copy({}, {})", slice(node.access, false), tile));
      tile = widened(tile, node.type);
    } else {
      tile = node.kind == Kind::Map ? map(node) : fold(id);
    }
    return values_[id] = tile;
  }

  const VectorStage& stage_;
  const Module& module_;
  Signature signature_;
  AxisId along_ = 0;  ///< The axis of the tiles that are being computed.
  int64_t tile_ = 0;
  int64_t tiles_ = 0;  ///< In a row.
  int64_t bytes_ = 0;
  std::string unit_;  ///< The number of this vector core's tile.
  std::vector<std::string> buffers_;
  std::map<NodeId, std::string> values_;
  Script body_;
  const TilePlan& plan_ = module_.plan;
};

}  // namespace

Kernel tileKernel(const VectorStage& stage, const Module& module, const std::string& name) {
  return TileWriter(stage, module).write(name);
}

}  // namespace rewarp::tilelang
