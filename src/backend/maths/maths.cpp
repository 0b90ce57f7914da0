#include "backend/maths/maths.h"

#include "backend/maths/functions.h"
#include "backend/simt/patterns.h"
#include "ir/expand.h"
#include "support/diagnostic.h"

namespace rewarp::maths {

using namespace ir;
using enum Opcode;

namespace {

/// Kernels often spell a square or a cube with pow, whose general form takes over a hundred ops.
Value smallPower(Builder& b, const Op& op) {
  const Value x = op.operands[0];
  const std::optional<uint64_t> exponent = b.kernel().constant(op.operands[1]);
  const Type type = b.kernel().typeOf(x);
  if (exponent == encodeFloat(2, type)) return b.emit(FMul, {x, x});
  if (exponent == encodeFloat(3, type)) return b.emit(FMul, {b.emit(FMul, {x, x}), x});
  return {};
}

}  // namespace

void expandMaths(Kernel& kernel, Target target) {
  expandOps(kernel, [&](Builder& b, const Op& op) -> Value {
    if (!op.has(Maths)) return {};
    const Value shortcut = op.opcode == Pow ? smallPower(b, op) : Value{};
    return shortcut ? shortcut : inlineFunction(b, op, target);
  });
}

void emulateFma(Kernel& kernel, Type type) {
  if (!belongsTo(type, TypeClass::Wide)) internalError("only an fma of f32 or f64 can be emulated");
  expandOps(kernel, [&](Builder& b, const Op& op) -> Value {
    if (op.opcode != Fma || kernel.typeOf(op.result()) != type) return {};
    if (type == Type::F64) return inlineFunction(b, op, {.hasFma = false});
    const auto widen = [&](size_t operand) { return b.emit(FConvert, Type::F64, {op.operands[operand]}); };
    const Value exactProduct = b.emit(FMul, {widen(0), widen(1)});
    return b.emit(FConvert, type, {simt::sumToOdd(b, exactProduct, widen(2))});
  });
}

uint32_t ulpsOf(Opcode opcode) {
  switch (opcode) {
    case Fmod:
    case Remainder: return 0;
    case Rsqrt:
    case Exp:
    case Exp2:
    case Exp10:
    case Log:
    case Log1p:
    case Acos:
    case Erf:
    case Hypot:
    case Pow: return 2;
    case Cbrt:
    case Tan: return 4;
    case Tanh:
    case Erfc: return 5;
    case Lgamma: return 8;
    case Tgamma: return 10;
    default: return has(opcode, Maths) ? 3 : 0;
  }
}

}  // namespace rewarp::maths
