#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "intent/plan/size.h"
#include "ir/kernel.h"

namespace rewarp::intent {

/// Indices into TilePlan::axes and TilePlan::nodes.
using AxisId = uint32_t;
using NodeId = uint32_t;

/// What a kernel computes, in index notation and with no threads: each output is an expression of the inputs at every
/// point of its axes. A permutation or a broadcast is a load's strides, a map is a scalar op of the IR, and a
/// contraction is a sum of products. Every load sees memory as it was before the launch.
struct TilePlan {
  /// One for each of the kernel's, in order.
  struct Parameter {
    std::string name;
    ir::Type type = ir::Type::F32;  ///< Of a tensor, that of its elements.
    bool isTensor = false;

    bool operator==(const Parameter&) const = default;
  };

  /// A further variable of the Sizes, numbered after the geometry's: how many rows a flat count of elements has, say.
  /// It rounds down, needs a positive divisor, and uses only the variables before it.
  struct Quotient {
    Size dividend;
    Size divisor;

    bool operator==(const Quotient&) const = default;
  };

  struct Axis {
    std::string name;
    Size extent;

    bool operator==(const Axis&) const = default;
  };

  /// The element at `offset` plus each axis's index times its stride, counted from where the parameter points.
  struct Access {
    uint32_t tensor = 0;
    Size offset;
    std::map<AxisId, Size> strides;  ///< An axis that is absent has no effect.

    bool operator==(const Access&) const = default;
  };

  struct Node {
    enum class Kind : uint8_t {
      Constant,  ///< Has the bits `immediate`.
      Scalar,    ///< The parameter `immediate`.
      Load,      ///< Of `access`.
      Map,       ///< The pure op `opcode` of `operands`.
      Reduce,    ///< Folds its operand along `axis` with `opcode`, a sum, a minimum or a maximum, in any order.
    };

    Kind kind = Kind::Constant;
    ir::Type type = ir::Type::F32;
    ir::Opcode opcode = ir::Opcode::Constant;
    std::vector<NodeId> operands;  ///< They come earlier in the list.
    uint64_t immediate = 0;
    Access access;
    AxisId axis = 0;
    /// The fold ends after the index that this other axis has, as causal attention's does.
    std::optional<AxisId> upTo;

    bool operator==(const Node&) const = default;
  };

  /// Stores `value`, whose free axes are among those of `access`, at every point of those. No element is stored twice.
  struct Output {
    Access access;
    NodeId value = 0;

    bool operator==(const Output&) const = default;
  };

  std::vector<Parameter> parameters;
  std::vector<Axis> axes;
  std::vector<Node> nodes;
  std::vector<Output> outputs;
  std::vector<Quotient> quotients;

  bool operator==(const TilePlan&) const = default;
  const Node& operator[](NodeId id) const { return nodes[id]; }

  /// These reuse an equal node.
  NodeId add(Node node);
  NodeId constant(ir::Type type, uint64_t bits);
  NodeId real(ir::Type type, double value) { return constant(type, encodeFloat(value, type)); }
  NodeId scalar(uint32_t parameter);
  NodeId load(Access access);
  /// The result's type is `type` where the operands do not settle it.
  NodeId map(ir::Opcode opcode, std::vector<NodeId> operands, std::optional<ir::Type> type = std::nullopt);
  NodeId reduce(ir::Opcode opcode, AxisId axis, NodeId operand, std::optional<AxisId> upTo = std::nullopt);
  /// From one floating type to another, or the same.
  NodeId convert(NodeId operand, ir::Type type);
};

inline constexpr size_t kMaxAxes = 64;

/// For each node, the axes that its value depends on, a bit each.
std::vector<uint64_t> freeAxes(const TilePlan& plan);

/// `root` and the nodes that it uses, in increasing order.
std::vector<NodeId> nodesUnder(const TilePlan& plan, NodeId root);

/// The op table's T for a Map.
ir::Type operandType(const TilePlan& plan, const TilePlan::Node& node);

/// Whether a Reduce may have this op.
bool isFold(ir::Opcode opcode);

/// The bits that a fold with this op starts from.
uint64_t identityOf(ir::Opcode opcode, ir::Type type);

/// The axes that an access has strides for, a bit each.
uint64_t axesOf(const TilePlan::Access& access);

/// The values of a launch's variables, followed by the plan's quotients. None if one overflows or is undefined.
std::optional<std::vector<int64_t>> withQuotients(const TilePlan& plan, std::vector<int64_t> values);

/// The same plan with every Size a constant. Throws a BadInput Error if one does not fit.
TilePlan specialize(TilePlan plan, std::span<const int64_t> values);

}  // namespace rewarp::intent
