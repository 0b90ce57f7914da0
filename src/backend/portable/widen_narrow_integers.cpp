#include "backend/portable/widen_narrow_integers.h"

#include "backend/simt/patterns.h"
#include "ir/expand.h"

namespace rewarp::portable {

using namespace ir;
using enum Opcode;

namespace {

bool countsBits(Opcode opcode) { return opcode >= PopCount && opcode <= BitReverse; }

bool isSigned(Opcode opcode) {
  return opcode == SMulHigh || opcode == SMin || opcode == SMax || opcode == SDiv || opcode == SRem || opcode == AShr ||
         opcode == SLt || opcode == SLe;
}

Value byHalves(Builder& b, Opcode opcode, Value x) {
  const Value low = b.emit(opcode, {simt::lowHalf(b, x)});
  const Value high = b.emit(opcode, {simt::highHalf(b, x)});
  const auto wide = [&](Value value) { return b.emit(ZExt, Type::I64, {value}); };
  if (opcode == BitReverse) return b.emit(Or, {b.withConstant(Shl, wide(low), 32), wide(high)});
  const Value sum = b.emit(Add, {low, high});
  if (opcode == PopCount) return wide(sum);
  const Value first = opcode == LeadingZeros ? high : low;
  return wide(b.emit(Select, {b.withConstant(Eq, first, 32), sum, first}));
}

Value inWord(Builder& b, const Op& op, Type type) {
  const uint32_t width = bitWidth(type);
  std::vector<Value> words;
  for (const Value operand : op.operands) {
    const bool extendsSign = isSigned(op.opcode) && (op.opcode != AShr || words.empty());
    const std::optional<uint64_t> bits = b.kernel().constant(operand);
    words.push_back(bits ? b.constant(Type::I32, extendsSign ? signExtend(*bits, type) : *bits)
                         : b.emit(extendsSign ? SExt : ZExt, Type::I32, {operand}));
  }
  switch (op.opcode) {
    case SMulHigh:
    case UMulHigh: return b.withConstant(LShr, b.emit(Mul, words), width);
    case LeadingZeros: return b.withConstant(Sub, b.emit(LeadingZeros, words), 32 - width);
    case TrailingZeros: return b.emit(TrailingZeros, {b.withConstant(Or, words[0], 1U << width)});
    case BitReverse: return b.withConstant(LShr, b.emit(BitReverse, words), 32 - width);
    default: return b.emit(op.opcode, words);
  }
}

}  // namespace

void widenNarrowIntegers(Kernel& kernel) {
  expandOps(kernel, [&](Builder& b, const Op& op) -> Value {
    if (!op.has(Pure) || infoOf(op.opcode).t != TypeClass::Integer) return {};
    const Type type = kernel.typeOf(op.operands[0]);
    if (type == Type::I64 && countsBits(op.opcode)) return byHalves(b, op.opcode, op.operands[0]);
    if (bitWidth(type) >= 32) return {};
    const Value word = inWord(b, op, type);
    return kernel.typeOf(word) == Type::I1 ? word : b.emit(Trunc, type, {word});
  });
}

}  // namespace rewarp::portable
