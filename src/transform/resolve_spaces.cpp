#include "transform/resolve_spaces.h"

#include <algorithm>
#include <utility>

#include "analysis/provenance.h"
#include "ir/walk.h"
#include "transform/queries.h"

namespace rewarp::transform {
namespace {

using namespace ir;
using analysis::Object;

/// How many sums and conversions may lie between an offset and its use.
constexpr int kMaxDepth = 10;

class Resolver {
 public:
  explicit Resolver(Kernel& kernel) : kernel_(kernel), provenance_(kernel) {}

  bool run() {
    walkRegions(kernel_, kernel_.body, [&](Region& region) {
      for (const OpId id : std::exchange(region.ops, {})) {
        Builder out(kernel_, region.ops, kernel_[id].location);
        if (const Value resolved = resolve(out, kernel_[id])) replacements_[kernel_[id].result()] = resolved;
        out.append(id);
      }
    });
    replaceUses(kernel_, kernel_.body, replacements_);
    return !replacements_.empty();
  }

 private:
  Value resolve(Builder& out, const Op& op) const {
    if (op.opcode == Opcode::IsShared || op.opcode == Opcode::IsLocal) return answer(out, op);
    if (op.opcode != Opcode::SharedPointer || countOffsets(op.operands[0]) != 1) return {};
    Value base;
    const Value distance = withoutOffset(out, op.operands[0], base);
    return base ? out.emit(Opcode::PtrAdd, {base, out.emit(Opcode::SExt, Type::I64, {distance})}) : Value{};
  }

  /// Provenance leaves out null, so only a pointer that is plainly into one variable is known to be in its space.
  Value answer(Builder& out, const Op& question) const {
    const auto mayBeInSpace = [&](Object object) {
      if (object.kind != Object::Kind::Variable) return object.kind == Object::Kind::Unknown;
      return analysis::isShared(kernel_.variables[object.index]) == (question.opcode == Opcode::IsShared);
    };
    Value pointer = question.operands[0];
    if (std::ranges::none_of(provenance_.of(pointer), mayBeInSpace)) return out.constant(Type::I1, 0);
    while (const Op* sum = kernel_.definition(pointer, Opcode::PtrAdd)) pointer = sum->operands[0];
    return kernel_.definition(pointer, Opcode::Address) != nullptr ? out.constant(Type::I1, 1) : Value{};
  }

  /// Whether the low 32 bits of the result are a sum or difference of those of the operands.
  bool isLinear(const Op& op) const {
    const bool resizes = op.opcode == Opcode::Trunc || op.opcode == Opcode::ZExt || op.opcode == Opcode::SExt;
    return op.opcode == Opcode::Add || op.opcode == Opcode::Sub ||
           (resizes && bitWidth(kernel_.typeOf(op.operands[0])) >= 32);
  }

  /// How many terms of a sum are offsets.
  int countOffsets(Value value, int depth = kMaxDepth) const {
    const Op* op = kernel_.definition(value);
    if (op == nullptr || depth == 0) return 0;
    if (!isLinear(*op)) return op->opcode == Opcode::SharedOffset ? 1 : 0;
    int count = 0;
    for (const Value operand : op->operands) count += countOffsets(operand, depth - 1);
    return count;
  }

  /// A sum as an i32, without the term that is an offset. Sets `base` to that term's pointer, unless it is subtracted.
  Value withoutOffset(Builder& out, Value value, Value& base) const {
    if (countOffsets(value) == 0) {
      return kernel_.typeOf(value) == Type::I32 ? value : out.emit(Opcode::Trunc, Type::I32, {value});
    }
    const Op& op = *kernel_.definition(value);
    if (op.opcode == Opcode::SharedOffset) {
      base = op.operands[0];
      return out.constant(Type::I32, 0);
    }
    const Value left = withoutOffset(out, op.operands[0], base);
    if (op.operands.size() == 1) return left;
    Value subtracted;
    return out.emit(op.opcode,
                    {left, withoutOffset(out, op.operands[1], op.opcode == Opcode::Add ? base : subtracted)});
  }

  Kernel& kernel_;
  const analysis::Provenance provenance_;
  ValueMap replacements_;
};

}  // namespace

bool resolveSpaces(Kernel& kernel) { return anyOp(kernel, kernel.body, dependsOnLayout) && Resolver(kernel).run(); }

}  // namespace rewarp::transform
