#include "backend/portable/guard_edge_cases.h"

#include <algorithm>
#include <cmath>

#include "analysis/ranges.h"
#include "backend/simt/patterns.h"
#include "ir/expand.h"

namespace rewarp::portable {

using namespace ir;
using enum Opcode;

namespace {

Value select(Builder& b, Value condition, Value x, Value y) { return b.emit(Select, {condition, x, y}); }

Value shift(Builder& b, const Op& op, Type type, const analysis::Range& amounts) {
  const uint32_t last = bitWidth(type) - 1;
  if (amounts.high <= last) return {};
  const Value x = op.operands[0];
  const Value amount = op.operands[1];
  if (amounts.low > last) return op.opcode == AShr ? b.withConstant(AShr, x, last) : b.constant(type, 0);
  if (op.opcode == AShr) return b.emit(AShr, {x, b.withConstant(UMin, amount, last)});
  return select(b, b.withConstant(ULe, amount, last), b.emit(op.opcode, {x, b.withConstant(And, amount, last)}),
                b.constant(type, 0));
}

Value divide(Builder& b, const Op& op, Type type, const analysis::Ranges& ranges) {
  const Value x = op.operands[0];
  const Value y = op.operands[1];
  const analysis::Range divisors = ranges.of(y);
  const Value ones = b.constant(type, allOnes(type));
  if (divisors.high == 0) return ones;
  const bool mayOverflow =
      (op.opcode == SDiv || op.opcode == SRem) && divisors.high == allOnes(type) && !ranges.isNonNegative(x);
  if (divisors.low != 0 && !mayOverflow) return {};

  // Dividing by 1 gives what the overflow should.
  const Value isZero = b.withConstant(Eq, y, 0);
  Value isUnsafe = isZero;
  if (mayOverflow) {
    const Value isLowest = b.withConstant(Eq, x, uint64_t{1} << (bitWidth(type) - 1));
    isUnsafe = b.emit(Or, {isZero, b.emit(And, {isLowest, b.emit(Eq, {y, ones})})});
  }
  return select(b, isZero, ones, b.emit(op.opcode, {x, select(b, isUnsafe, b.constant(type, 1), y)}));
}

Value convertToInteger(Builder& b, const Op& op, Type to) {
  const Value x = op.operands[0];
  const Type from = b.kernel().typeOf(x);
  const bool isSigned = op.opcode == FToS;
  const uint64_t top = uint64_t{1} << (bitWidth(to) - 1);
  const double limit = std::ldexp(1, static_cast<int>(bitWidth(to)) - (isSigned ? 1 : 0));
  const Value ofNan = b.constant(to, bitWidth(from) == 64 || bitWidth(to) == 64 ? top : 0);

  const Value beyond =
      select(b, b.emit(FLe, {b.real(from, limit), x}), b.constant(to, isSigned ? top - 1 : allOnes(to)), ofNan);
  const Value within = select(b, b.emit(FLt, {b.real(from, isSigned ? -limit : 0), x}), b.emit(op.opcode, to, {x}),
                              b.constant(to, isSigned ? top : 0));
  return select(b, b.emit(FLt, {x, b.real(from, limit)}), within, beyond);
}

Value extremum(Builder& b, const Op& op, Type type) {
  const bool isMax = op.opcode == FMax;
  const Value x = op.operands[0];
  const Value y = op.operands[1];
  const Value wins = b.emit(FLt, {isMax ? y : x, isMax ? x : y});
  if (const std::optional<uint64_t> bits = b.kernel().constant(y)) {
    const double bound = decodeFloat(*bits, type);
    if (!std::isnan(bound) && (bound != 0 || std::signbit(bound) != isMax)) return select(b, wins, x, y);
  }
  const Type integer = integerLike(type);
  const Value tie = b.emit(isMax ? And : Or, {simt::toBits(b, x, integer), simt::toBits(b, y, integer)});
  return select(b, b.emit(Or, {wins, b.emit(FNe, {y, y})}), x,
                select(b, b.emit(FEq, {x, y}), simt::fromBits(b, tie, type), y));
}

Value roundHalvesAway(Builder& b, Value x, Type type) {
  const Value whole = b.emit(FTrunc, {x});
  const Value step = select(b, b.emit(FLt, {x, b.real(type, 0)}), b.real(type, -1), b.real(type, 1));
  const Value isHalfway = b.emit(FLe, {b.real(type, 0.5), b.emit(FAbs, {b.emit(FSub, {x, whole})})});
  return select(b, isHalfway, b.emit(FAdd, {whole, step}), whole);
}

/// Not with masks: Mesa 22's software driver miscompiles a select between those and the magnitude, on AVX-512.
Value copySign(Builder& b, Value x, Value sign, Type type) {
  const Value magnitude = b.emit(FAbs, {x});
  return select(b, b.withConstant(SLt, simt::toBits(b, sign, integerLike(type)), 0), b.emit(FNeg, {magnitude}),
                magnitude);
}

}  // namespace

void guardEdgeCases(Kernel& kernel, Dim3 block, bool hasCLibrary, std::span<const Opcode> exact) {
  const analysis::Ranges ranges(kernel, block);
  expandOps(kernel, [&](Builder& b, const Op& op) -> Value {
    if (!op.has(Pure) || std::ranges::count(exact, op.opcode) != 0) return {};
    const Type type = kernel.typeOf(op.result());
    if (isDivision(op.opcode)) return divide(b, op, type, ranges);
    switch (op.opcode) {
      case Shl:
      case LShr:
      case AShr: return shift(b, op, type, ranges.of(op.operands[1]));
      case FToS:
      case FToU: return convertToInteger(b, op, type);
      case FMin:
      case FMax: return extremum(b, op, type);
      case CopySign: return hasCLibrary ? Value{} : copySign(b, op.operands[0], op.operands[1], type);
      case Round: return hasCLibrary ? Value{} : roundHalvesAway(b, op.operands[0], type);
      default: return {};
    }
  });
}

}  // namespace rewarp::portable
