#include "backend/substitute/estimate.h"

#include <algorithm>
#include <array>
#include <vector>

#include "ir/evaluate.h"
#include "ir/walk.h"

namespace rewarp::substitute {
namespace {

using ir::Opcode;

/// A few milliseconds.
constexpr uint64_t kMostOps = 1 << 18;

bool multiplies(const ir::Op& op) { return op.opcode == Opcode::FMul || op.opcode == Opcode::Fma; }

/// (a + b) - a, or its negation. Over the reals that is b, so a plan has lost what the author wrote it for.
bool recoversRounding(const ir::Kernel& kernel, const ir::Op& op) {
  const auto adds = [&](ir::Value sum, ir::Value term) {
    const auto isTerm = [&](ir::Value other) {
      return other == term || (kernel.constant(term) && kernel.constant(term) == kernel.constant(other));
    };
    if (const ir::Op* fma = kernel.definition(sum, Opcode::Fma)) return isTerm(fma->operands.back());
    const ir::Op* add = kernel.definition(sum, Opcode::FAdd);
    return add != nullptr && std::ranges::any_of(add->operands, isTerm);
  };
  return op.opcode == Opcode::FSub && (adds(op.operands[0], op.operands[1]) || adds(op.operands[1], op.operands[0]));
}

class FirstThread {
 public:
  FirstThread(const ir::Kernel& kernel, const intent::Shape& shape)
      : kernel_(kernel), shape_(shape), values_(kernel.valueCount()) {
    for (size_t i = 0; i < kernel.parameters.size(); ++i) {
      values_[kernel.parameters[i].value.index] = {Origin::Known, shape.arguments[i].bits};
    }
    run(kernel.body);
  }

  uint64_t ops = 0;
  uint64_t products = 0;

 private:
  /// A result has the greatest of its operands'. Moving or converting a loaded value leaves it loaded.
  enum class Origin : uint8_t { Known, Loaded, Computed };

  struct Value {
    Origin origin = Origin::Computed;
    uint64_t bits = 0;
  };

  const Value& operand(const ir::Op& op, size_t index) const { return values_[op.operands[index].index]; }

  void pass(const ir::Op& from, const std::vector<ir::Value>& to) {
    passed_.clear();
    for (const ir::Value value : from.operands) passed_.push_back(values_[value.index]);
    for (size_t i = 0; i < to.size(); ++i) values_[to[i].index] = passed_[i];
  }

  /// Returns the jump that leaves the region, or null at the thread's end.
  const ir::Op* run(const ir::Region& region) {
    for (const ir::OpId id : region.ops) {
      const ir::Op& op = kernel_[id];
      if (++ops > kMostOps) return nullptr;
      if (op.has(ir::Terminator)) return op.target ? &op : nullptr;
      if (op.has(ir::Construct)) {
        const ir::Op* jump = enter(id);
        if (jump == nullptr || jump->target != id) return jump;
        pass(*jump, op.results);
      } else if (!op.results.empty()) {
        values_[op.result().index] = resultOf(op);
      }
    }
    return nullptr;
  }

  /// A branch on the data takes each side in turn, so that a loop which depends on it ends.
  const ir::Op* enter(ir::OpId id) {
    const ir::Op& op = kernel_[id];
    if (op.opcode == Opcode::If) {
      const uint64_t holds = operand(op, 0).origin == Origin::Known ? operand(op, 0).bits : ++guesses_ % 3;
      return run(op.regions[holds != 0 ? 0 : 1]);
    }
    const ir::Op* jump = &op;
    do {
      pass(*jump, op.regions.front().parameters);
      jump = run(op.regions.front());
    } while (jump != nullptr && jump->opcode == Opcode::Continue && jump->target == id);
    return jump;
  }

  Value resultOf(const ir::Op& op) {
    switch (op.opcode) {
      case Opcode::Constant: return {Origin::Known, op.immediate};
      case Opcode::BlockDim: return {Origin::Known, shape_.block[op.immediate]};
      case Opcode::GridDim: return {Origin::Known, shape_.grid[op.immediate]};
      default: break;
    }
    if (op.has(ir::Reads)) return {Origin::Loaded};
    if (op.operands.empty()) return {Origin::Known};
    if (isShuffle(op.opcode)) return {std::max(operand(op, 1).origin, Origin::Loaded)};
    if (!op.has(ir::Pure)) return {};

    std::array<Value, 3> in{{{Origin::Known}, {Origin::Known}, {Origin::Known}}};
    for (size_t i = 0; i < op.operands.size(); ++i) in[i] = operand(op, i);
    if (multiplies(op) && op.operands[0] != op.operands[1] && in[0].origin == Origin::Loaded &&
        in[1].origin == Origin::Loaded) {
      ++products;
    }
    const Origin origin = std::ranges::max(in, {}, &Value::origin).origin;
    const ir::Type type = kernel_.typeOf(op.operands.back());
    if (op.opcode == Opcode::Select && in[0].origin == Origin::Known) return in[in[0].bits != 0 ? 1 : 2];
    if (origin != Origin::Known) return {isFloat(type) && op.operands.size() > 1 ? Origin::Computed : origin};
    if (op.opcode >= Opcode::IsShared) return {};
    return {origin, ir::evaluate(op.opcode, type, kernel_.typeOf(op.result()), in[0].bits, in[1].bits, in[2].bits)};
  }

  const ir::Kernel& kernel_;
  const intent::Shape& shape_;
  std::vector<Value> values_;
  std::vector<Value> passed_;
  uint64_t guesses_ = 0;
};

}  // namespace

std::string_view whyNeverReplaced(const ir::Kernel& kernel) {
  const auto isSeen = [](const ir::Op& op) { return op.has(ir::Observable) && op.opcode != Opcode::Trap; };
  if (ir::anyOp(kernel, kernel.body, isSeen)) return "it prints, allocates or reads the clock";
  if (ir::anyOp(kernel, kernel.body, [](const ir::Op& op) { return isReadModifyWrite(op.opcode); })) {
    return "its atomics may meet those of another launch";
  }
  if (std::ranges::any_of(kernel.parameters, &ir::Parameter::aggregateSize)) return "it takes a struct by value";
  if (ir::anyOp(kernel, kernel.body, [&](const ir::Op& op) { return recoversRounding(kernel, op); })) {
    return "it relies on how a sum rounds, as Kahan's summation does";
  }
  const auto hasStructure = [](const ir::Op& op) {
    const bool isIndex = op.opcode == Opcode::ThreadId || op.opcode == Opcode::BlockId;
    return op.opcode == Opcode::Loop || op.has(ir::WarpWide | ir::BlockWide) || isDivision(op.opcode) ||
           (isIndex && op.immediate != 0);
  };
  return ir::anyOp(kernel, kernel.body, hasStructure) ? "" : "its threads are one flat loop already";
}

bool mayContract(const ir::Kernel& kernel) {
  return ir::anyOp(kernel, kernel.body, [&](const ir::Op& op) {
    return op.opcode == Opcode::Loop && ir::anyOp(kernel, op.regions.front(), multiplies);
  });
}

Work estimateWork(const ir::Kernel& kernel, const intent::Shape& shape) {
  const FirstThread thread(kernel, shape);
  const double threads = shape.block.count();
  return {thread.products * threads * shape.grid.count(), thread.ops * threads, thread.ops <= kMostOps};
}

}  // namespace rewarp::substitute
