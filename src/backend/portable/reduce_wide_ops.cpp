#include "backend/portable/reduce_wide_ops.h"

#include "backend/simt/patterns.h"
#include "ir/expand.h"

namespace rewarp::portable {

using namespace ir;
using enum Opcode;

namespace {

constexpr uint64_t kTop = uint64_t{1} << 63;

Value wide(Builder& b, Value x) { return b.emit(ZExt, Type::I64, {x}); }
Value isNegative(Builder& b, Value x) { return b.withConstant(SLt, x, 0); }

Value negateIf(Builder& b, Value condition, Value x) {
  return b.emit(Select, {condition, b.emit(Sub, {b.constant(Type::I64, 0), x}), x});
}

/// A bit at a time. The quotient moves into the dividend as that moves out.
Value divideAtLength(Builder& b, Value x, Value y) {
  const OpId loop = b.loop({x, b.constant(Type::I64, 0), b.constant(Type::I32, 0)}, {{Type::I64}});
  const std::vector<Value> state = b.kernel()[loop].regions[0].parameters;
  Builder body = b.inside(loop);
  const OpId done = body.ifElse(body.withConstant(Eq, state[2], 64));
  body.inside(done, 0).breakFrom(loop, {state[0]});
  body.inside(done, 1).breakFrom(done);
  const Value rest = body.emit(Or, {body.withConstant(Shl, state[1], 1), body.withConstant(LShr, state[0], 63)});
  const Value fits = body.emit(ULe, {y, rest});
  body.continueWith(loop,
                    {body.emit(Or, {body.withConstant(Shl, state[0], 1), wide(body, fits)}),
                     body.emit(Select, {fits, body.emit(Sub, {rest, y}), rest}), body.withConstant(Add, state[2], 1)});
  return b.kernel()[loop].result();
}

Value divide(Builder& b, Opcode opcode, Value x, Value y) {
  const bool isSigned = opcode == SDiv || opcode == SRem;
  const Value dividend = isSigned ? negateIf(b, isNegative(b, x), x) : x;
  const Value divisor = isSigned ? negateIf(b, isNegative(b, y), y) : y;
  Value result = simt::choose(
      b, b.withConstant(Eq, simt::highHalf(b, b.emit(Or, {dividend, divisor})), 0),
      [&](Builder& in) { return wide(in, in.emit(UDiv, {simt::lowHalf(in, dividend), simt::lowHalf(in, divisor)})); },
      [&](Builder& in) { return divideAtLength(in, dividend, divisor); });
  if (isSigned) result = negateIf(b, isNegative(b, b.emit(Xor, {x, y})), result);
  if (opcode == SRem || opcode == URem) result = b.emit(Sub, {x, b.emit(Mul, {result, y})});
  return b.emit(Select, {b.withConstant(Eq, y, 0), b.constant(Type::I64, ~uint64_t{0}), result});
}

/// Rounds the leading 32 bits, of which the last also says whether any further one is set.
Value toFloat(Builder& b, Value x) {
  const Value zeros = b.emit(LeadingZeros, {simt::highHalf(b, x)});
  const Value shifted = b.emit(Shl, {x, wide(b, zeros)});
  const Value sticky = b.emit(ZExt, Type::I32, {b.withConstant(Ne, simt::lowHalf(b, shifted), 0)});
  const Value scale = b.withConstant(Shl, b.emit(Sub, {b.constant(Type::I32, 127 + 32), zeros}), 23);
  return b.emit(FMul, {b.emit(UToF, Type::F32, {b.emit(Or, {simt::highHalf(b, shifted), sticky})}),
                       b.emit(Bitcast, Type::F32, {scale})});
}

Value toUnsigned(Builder& b, Value x) {
  const Value upper = b.emit(FTrunc, {b.emit(FMul, {x, b.real(Type::F32, 0x1p-32)})});
  const Value lower = b.emit(FSub, {x, b.emit(FMul, {upper, b.real(Type::F32, 0x1p32)})});
  const Value both = b.emit(Or, {b.withConstant(Shl, wide(b, b.emit(FToU, Type::I32, {upper})), 32),
                                 wide(b, b.emit(FToU, Type::I32, {lower}))});
  return b.emit(Select, {b.emit(FLe, {b.real(Type::F32, 0x1p64), x}), b.constant(Type::I64, ~uint64_t{0}), both});
}

Value toInteger(Builder& b, Opcode opcode, Value x) {
  Value result = toUnsigned(b, opcode == FToS ? b.emit(FAbs, {x}) : x);
  if (opcode == FToS) {
    const Value isBelowZero = b.emit(FLt, {x, b.real(Type::F32, 0)});
    const Value limit = b.emit(Select, {isBelowZero, b.constant(Type::I64, kTop), b.constant(Type::I64, kTop - 1)});
    result = b.emit(Select, {isNegative(b, result), limit, negateIf(b, isBelowZero, result)});
  }
  return b.emit(Select, {b.emit(FNe, {x, x}), b.constant(Type::I64, kTop), result});
}

}  // namespace

void reduceWideOps(Kernel& kernel) {
  expandOps(kernel, [&](Builder& b, const Op& op) -> Value {
    if (!op.has(Pure) || op.operands.empty()) return {};
    const Value x = op.operands.front();
    const Value y = op.operands.back();
    const Type from = kernel.typeOf(x);
    const Type to = kernel.typeOf(op.result());
    if (op.opcode == FToS || op.opcode == FToU)
      return from == Type::F32 && to == Type::I64 ? toInteger(b, op.opcode, x) : Value{};
    if (from != Type::I64 || (isFloat(to) && to != Type::F32)) return {};
    if (isDivision(op.opcode)) return divide(b, op.opcode, x, y);
    switch (op.opcode) {
      case SMin: return b.emit(Select, {b.emit(SLt, {x, y}), x, y});
      case SMax: return b.emit(Select, {b.emit(SLt, {x, y}), y, x});
      case UMin: return b.emit(Select, {b.emit(ULt, {x, y}), x, y});
      case UMax: return b.emit(Select, {b.emit(ULt, {x, y}), y, x});
      case UToF: return toFloat(b, x);
      case SToF: {
        const Value magnitude = toFloat(b, negateIf(b, isNegative(b, x), x));
        return b.emit(Select, {isNegative(b, x), b.emit(FNeg, {magnitude}), magnitude});
      }
      default: return {};
    }
  });
}

}  // namespace rewarp::portable
