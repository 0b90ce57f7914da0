#include "backend/simt/shapes.h"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "ir/warp.h"

namespace rewarp::simt {
namespace {

using ir::Opcode;
using Kind = Shape::Kind;

/// Keeps the distance across a gang far below 2^32.
constexpr int64_t kMostStride = 1 << 17;

uint32_t zerosOf(uint64_t bits) { return std::countr_zero(bits); }

/// The same lanes, seen in shorter spans.
Shape within(Shape shape, uint32_t span) {
  if (span < shape.span) shape.zeros = std::min(shape.zeros, zerosOf(shape.stride * span));
  shape.span = span;
  return shape;
}

Shape withStride(Shape shape, int64_t stride) {
  if (std::abs(stride) > kMostStride || (stride == 0 && !shape.exact)) return {};
  shape.stride = stride;
  shape.kind = stride == 0 ? Kind::Scalar : Kind::Linear;
  return shape;
}

Shape sum(const Shape& a, const Shape& b, int sign) {
  const uint32_t span = std::min(a.span, b.span);
  return withStride(
      {.span = span, .zeros = std::min(within(a, span).zeros, within(b, span).zeros), .exact = a.exact && b.exact},
      a.stride + sign * b.stride);
}

Shape scale(Shape a, int64_t factor) {
  if (factor < -kMostStride || factor > kMostStride) return {};
  a.zeros = std::min(a.zeros + zerosOf(factor), 64U);
  return withStride(a, a.stride * factor);
}

bool isComparison(Opcode opcode) { return opcode >= Opcode::Eq && opcode <= Opcode::ULe; }

}  // namespace

Shapes::Shapes(const ir::Kernel& kernel, const ir::Region& body, Gang gang, const analysis::Ranges& ranges,
               bool hugeBuffers)
    : kernel_(kernel),
      gang_(gang),
      ranges_(ranges),
      hugeBuffers_(hugeBuffers),
      control_(kernel, body, [this](const ir::Op& op, const analysis::Uniformity& known) {
        if (gang_.threads == 1) return false;
        Shape shape = infer(op, known);
        if (shape.kind == Kind::Scalar) shape.zeros = std::max(shape.zeros, ranges_.of(op.result()).trailingZeros);
        if (shape.kind == Kind::Vector) shape.likelyStride = guessStride(op, known);
        if (op.opcode == Opcode::Load && shape.likelyStride == 0) shape.irregular = of(op.operands[0], known).irregular;
        shapes_[op.result()] = shape;
        return shape.kind != Kind::Scalar || shape.span != gang_.threads;
      }) {}

Shape Shapes::of(ir::Value value, const analysis::Uniformity& known) const {
  if (const auto found = shapes_.find(value); found != shapes_.end()) return found->second;
  if (known.varies(value)) return {};
  Shape shape = uniform();
  shape.zeros = ranges_.of(value).trailingZeros;
  return shape;
}

bool Shapes::staysInOrder(ir::Value value, const Shape& shape, bool isSigned) const {
  const analysis::Range range = ranges_.of(value);
  const uint64_t top = ir::allOnes(kernel_.typeOf(value));
  const uint64_t reach = std::abs(shape.stride) * shape.span;
  if (!shape.exact || reach > top / 2) return false;
  // A span that starts at a multiple of its own reach cannot cross a power of two that is greater.
  if (shape.stride > 0 && shape.zeros >= zerosOf(std::bit_ceil(reach))) return true;
  return isSigned ? range.high <= top / 2 : range.high - range.low < top - reach;
}

bool Shapes::isEvenlySpaced(ir::Value value, int depth) const {
  constexpr int kDeepest = 12;
  if (ir::bitWidth(kernel_.typeOf(value)) < 32 || depth > kDeepest) return false;
  if (const Shape shape = of(value); shape.isAffine()) return shape.span == gang_.threads;
  const ir::Op* op = kernel_.definition(value);
  if (op == nullptr) return false;
  const auto spaced = [&](ir::Value operand) { return isEvenlySpaced(operand, depth + 1); };
  switch (op->opcode) {
    case Opcode::Shl: return kernel_.constant(op->operands[1]) && spaced(op->operands[0]);
    case Opcode::Mul:
      if (!isUniform(op->operands[0]) && !isUniform(op->operands[1])) return false;
      [[fallthrough]];
    case Opcode::Add:
    case Opcode::Sub:
    case Opcode::PtrAdd:
    case Opcode::SExt:
    case Opcode::ZExt: return std::ranges::all_of(op->operands, spaced);
    default: return false;
  }
}

Shape Shapes::infer(const ir::Op& op, const analysis::Uniformity& known) const {
  if (op.opcode == Opcode::ThreadId) return {Kind::Linear, gang_.threads, 1, zerosOf(gang_.threads)};
  if (op.has(ir::WarpWide)) return inferWarpOp(op, known);
  if (op.has(ir::Writes) || op.opcode == Opcode::Allocate) return {.irregular = true};
  if (op.opcode == Opcode::Address && kernel_.variables[op.immediate].space == ir::Variable::Space::Local) return {};

  Shape scalar = uniform();
  bool allScalar = true;
  bool anyVector = false;
  bool irregular = false;
  for (const ir::Value operand : op.operands) {
    const Shape shape = of(operand, known);
    scalar.span = std::min(scalar.span, shape.span);
    allScalar &= shape.kind == Kind::Scalar;
    anyVector |= shape.kind == Kind::Vector;
    irregular |= shape.irregular;
  }
  if (allScalar) return scalar;
  if (op.opcode == Opcode::Load) {
    // Lowering keeps computed indices in striped variables, at addresses of this form.
    const ir::Op* sum = kernel_.definition(op.operands[0], Opcode::PtrAdd);
    const ir::Op* base = sum != nullptr ? kernel_.definition(sum->operands[0], Opcode::Address) : nullptr;
    return {.irregular = base == nullptr || kernel_.variables[base->immediate].space != ir::Variable::Space::Striped};
  }
  if (anyVector || op.operands.size() > 2) return {.irregular = irregular};

  const Shape a = of(op.operands.front(), known);
  const Shape b = of(op.operands.back(), known);
  if (kernel_.typeOf(op.operands[0]) == ir::Type::I1) {
    const bool negates = op.opcode == Opcode::Xor && kernel_.constant(op.operands[1]) == 1;
    return {.kind = negates || op.opcode == Opcode::And || op.opcode == Opcode::Or ? Kind::Predicate : Kind::Vector};
  }
  if (isComparison(op.opcode)) {
    return {.kind = a.kind == Kind::Scalar || b.kind == Kind::Scalar ? Kind::Predicate : Kind::Vector};
  }
  return inferLinear(op, a, b);
}

/// Rows are taken to be long, and clamps to bite only at the edges.
std::optional<int64_t> Shapes::guessStride(const ir::Op& op, const analysis::Uniformity& known) const {
  if (op.operands.empty()) return std::nullopt;
  const auto strideOf = [&](ir::Value value) {
    const Shape shape = of(value, known);
    return shape.isAffine() ? shape.stride : shape.likelyStride;
  };
  const std::optional<int64_t> a = strideOf(op.operands[op.opcode == Opcode::Select ? 1 : 0]);
  const std::optional<int64_t> b = strideOf(op.operands.back());
  if (!a || !b || op.has(ir::Writes | ir::WarpWide)) return std::nullopt;
  if (*a == 0 && *b == 0) return 0;
  const auto limited = [](int64_t stride) { return std::clamp(stride, -kMostStride, kMostStride); };
  const int64_t factor =
      limited(ir::signExtend(kernel_.constant(op.operands.back()).value_or(kMostStride), kernel_.typeOf(op.result())));
  switch (op.opcode) {
    case Opcode::Add:
    case Opcode::PtrAdd: return limited(*a + *b);
    case Opcode::Sub: return limited(*a - *b);
    case Opcode::Mul: return limited((*a != 0 ? *a : *b) * factor);
    case Opcode::Shl: return limited(*a * (int64_t{1} << std::clamp<int64_t>(factor, 0, 32)));
    case Opcode::SDiv:
    case Opcode::UDiv:
    case Opcode::LShr:
    case Opcode::AShr: return 0;
    case Opcode::Load: return std::nullopt;
    default: return *a != 0 ? a : b;
  }
}

Shape Shapes::inferWarpOp(const ir::Op& op, const analysis::Uniformity& known) const {
  if (op.opcode == Opcode::ActiveMask) return uniform();
  if (op.opcode == Opcode::Ballot) return known.varies(op.operands[0]) ? Shape{} : uniform();
  if (op.opcode == Opcode::MatchAny) return {.irregular = true};
  const bool broadcasts = op.opcode == Opcode::ShuffleIndex && !known.varies(op.operands[2]) &&
                          kernel_.constant(op.operands[3]) == ir::kWarpSize;
  return broadcasts ? uniform() : Shape{};
}

Shape Shapes::inferLinear(const ir::Op& op, const Shape& a, const Shape& b) const {
  const ir::Type type = kernel_.typeOf(op.result());
  const std::optional<uint64_t> constant = op.operands.size() == 2 ? kernel_.constant(op.operands[1]) : std::nullopt;
  switch (op.opcode) {
    case Opcode::Add:
    case Opcode::PtrAdd: return sum(a, b, 1);
    case Opcode::Sub: return sum(a, b, -1);
    case Opcode::SExt:
    case Opcode::ZExt:
    case Opcode::SharedPointer: return extend(op, a);
    case Opcode::SharedOffset: return {a.kind, a.span, a.stride};
    case Opcode::Bitcast: return ir::isFloat(type) ? Shape{} : a;
    case Opcode::Trunc: return type == ir::Type::I1 ? Shape{} : Shape{a.kind, a.span, a.stride, a.zeros};
    case Opcode::Or: {
      const auto fitsBelow = [&](ir::Value low, const Shape& high) {
        return std::bit_width(ranges_.of(low).high) <= std::min(high.zeros, zerosOf(high.stride));
      };
      return fitsBelow(op.operands[0], b) || fitsBelow(op.operands[1], a) ? sum(a, b, 1) : Shape{};
    }
    default: break;
  }
  if (!constant) return {};
  const bool nonNegative = ranges_.isNonNegative(op.operands[0]) && ir::signExtend(*constant, type) > 0;
  switch (op.opcode) {
    case Opcode::Mul: return scale(a, ir::signExtend(*constant, type));
    case Opcode::Shl:
      return *constant < std::min(ir::bitWidth(type), 32U) ? scale(a, int64_t{1} << *constant) : Shape{};
    case Opcode::LShr:
    case Opcode::AShr: return *constant < ir::bitWidth(type) - 1 ? divide(a, uint64_t{1} << *constant, false) : Shape{};
    case Opcode::UDiv:
    case Opcode::URem: return divide(a, *constant, op.opcode == Opcode::URem);
    case Opcode::SDiv:
    case Opcode::SRem: return nonNegative ? divide(a, *constant, op.opcode == Opcode::SRem) : Shape{};
    case Opcode::Xor: return divide(a, *constant, true);
    case Opcode::And:
      // A mask that keeps all of the low bits that differ between lanes, or none of them.
      return *constant % 2 == 1 ? divide(a, uint64_t{1} << std::min(std::countr_one(*constant), 32), true)
                                : divide(a, *constant, false);
    default: return {};
  }
}

Shape Shapes::extend(const ir::Op& op, Shape a) const {
  if (staysInOrder(op.operands[0], a, op.opcode == Opcode::SExt)) return a;
  if (hugeBuffers_ || kernel_.typeOf(op.operands[0]) != ir::Type::I32) return {};
  a.exact = false;
  return a;
}

/// Finds the longest spans that lie between one multiple of the divisor and the next.
Shape Shapes::divide(const Shape& a, uint64_t divisor, bool remainder) const {
  if (!a.exact || a.stride <= 0 || divisor == 0) return {};
  for (uint32_t span = a.span; span >= gang_.lanes; span /= 2) {
    const uint32_t bits = zerosOf(std::bit_ceil<uint64_t>(a.stride * span));
    const uint32_t zeros = std::min(within(a, span).zeros, zerosOf(divisor));
    if (zeros >= bits) return remainder ? Shape{Kind::Linear, span, a.stride, zeros} : Shape{Kind::Scalar, span};
  }
  return {};
}

}  // namespace rewarp::simt
