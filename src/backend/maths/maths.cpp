#include "backend/maths/maths.h"

#include "backend/maths/functions.h"
#include "backend/simt/patterns.h"
#include "ir/expand.h"
#include "support/diagnostic.h"

namespace rewarp::maths {

using namespace ir;
using enum Opcode;

void expandMaths(Kernel& kernel, Target target) {
  expandOps(kernel, [&](Builder& b, const Op& op) { return op.has(Maths) ? inlineFunction(b, op, target) : Value{}; });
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
    default: return has(opcode, Maths) ? 6 : 0;
  }
}

}  // namespace rewarp::maths
