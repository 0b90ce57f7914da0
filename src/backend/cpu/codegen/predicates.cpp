#include "backend/cpu/codegen/predicates.h"

#include <utility>

namespace rewarp::cpu {
namespace {

using ir::Opcode;
using llvm::CmpInst;
using llvm::Value;
using Kind = Shape::Kind;

CmpInst::Predicate predicateOf(Opcode opcode) {
  switch (opcode) {
    case Opcode::Eq: return CmpInst::ICMP_EQ;
    case Opcode::Ne: return CmpInst::ICMP_NE;
    case Opcode::SLt: return CmpInst::ICMP_SLT;
    case Opcode::SLe: return CmpInst::ICMP_SLE;
    case Opcode::ULt: return CmpInst::ICMP_ULT;
    default: return CmpInst::ICMP_ULE;
  }
}

/// The lanes of a span that hold a linear value's least and greatest, unless it wraps.
std::pair<Lane, Lane> endsOf(const Shape& shape, unsigned first, unsigned span) {
  const Lane start{first};
  const Lane end{first + span - 1};
  return shape.stride > 0 ? std::pair{start, end} : std::pair{end, start};
}

/// Checks that no index which makes a value inexact has wrapped in this span.
void requireExact(Lanes& lanes, ir::Value value, unsigned first, unsigned span, Values& conditions) {
  const Shape shape = lanes.shapes.of(value);
  if (shape.exact) return;
  const ir::Op& op = *lanes.f.kernel.definition(value);
  if (op.opcode == Opcode::SExt || op.opcode == Opcode::ZExt) {
    const auto [low, high] = endsOf(shape, first, span);
    conditions.push_back(lanes.f.b.CreateICmpSLE(lanes.scalar(value, low), lanes.scalar(value, high)));
  }
  for (const ir::Value operand : op.operands) requireExact(lanes, operand, first, span, conditions);
}

/// A value that rises along a span passes an ordering test everywhere if it does at the worse end.
Value* compareEnds(Lanes& lanes, CmpInst::Predicate predicate, ir::Value linear, ir::Value limit) {
  llvm::IRBuilder<>& b = lanes.f.b;
  if (predicate == CmpInst::ICMP_EQ) return b.getFalse();
  const Shape shape = lanes.shapes.of(linear);
  const unsigned span = std::min(shape.span, lanes.shapes.of(limit).span);
  if (std::bit_width<uint64_t>(std::abs(shape.stride) * span) >= ir::bitWidth(lanes.f.kernel.typeOf(linear)))
    return b.getFalse();

  const bool isSigned = CmpInst::isSigned(predicate);
  Values conditions;
  for (unsigned first = 0; first < lanes.gang.threads; first += span) {
    const auto [lowLane, highLane] = endsOf(shape, first, span);
    Value* low = lanes.scalar(linear, lowLane);
    Value* high = lanes.scalar(linear, highLane);
    Value* bound = lanes.scalar(limit, {first});
    requireExact(lanes, linear, first, span, conditions);
    if (!lanes.shapes.staysInOrder(linear, isSigned)) {
      conditions.push_back(isSigned ? b.CreateICmpSLE(low, high) : b.CreateICmpULE(low, high));
    }
    if (predicate == CmpInst::ICMP_NE) {
      conditions.push_back(b.CreateOr(b.CreateICmpULT(high, bound), b.CreateICmpULT(bound, low)));
    } else {
      const bool below = llvm::ICmpInst::isLT(predicate) || llvm::ICmpInst::isLE(predicate);
      conditions.push_back(b.CreateICmp(predicate, below ? high : low, bound));
    }
  }
  return b.CreateAnd(conditions);
}

/// Shared subexpressions would otherwise make the test exponential.
constexpr int kDeepest = 8;

Value* holds(Lanes& lanes, ir::Value condition, bool truth, int depth) {
  llvm::IRBuilder<>& b = lanes.f.b;
  const Shape shape = lanes.shapes.of(condition);
  if (shape.kind == Kind::Vector || depth > kDeepest) return lanes.all(lanes.where({}, condition, truth));
  if (shape.kind == Kind::Scalar) {
    Values pieces;
    for (unsigned first = 0; first < lanes.gang.threads; first += shape.span)
      pieces.push_back(lanes.scalar(condition, {first}));
    return truth ? b.CreateAnd(pieces) : b.CreateNot(b.CreateOr(pieces));
  }

  const ir::Op& op = *lanes.f.kernel.definition(condition);
  if (op.opcode == Opcode::Xor) return holds(lanes, op.operands[0], !truth, depth);
  if (op.opcode == Opcode::And || op.opcode == Opcode::Or) {
    const Values both = {holds(lanes, op.operands[0], truth, depth + 1),
                         holds(lanes, op.operands[1], truth, depth + 1)};
    return (op.opcode == Opcode::And) == truth ? b.CreateAnd(both) : b.CreateOr(both);
  }
  const CmpInst::Predicate predicate =
      truth ? predicateOf(op.opcode) : CmpInst::getInversePredicate(predicateOf(op.opcode));
  if (lanes.shapes.of(op.operands[0]).kind == Kind::Linear)
    return compareEnds(lanes, predicate, op.operands[0], op.operands[1]);
  return compareEnds(lanes, CmpInst::getSwappedPredicate(predicate), op.operands[1], op.operands[0]);
}

}  // namespace

Value* emitHoldsInAllLanes(Lanes& lanes, ir::Value condition, bool truth) { return holds(lanes, condition, truth, 0); }

}  // namespace rewarp::cpu
