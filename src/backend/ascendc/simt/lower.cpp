#include "backend/ascendc/simt/lower.h"

#include "backend/ascendc/simt/limits.h"
#include "backend/ascendc/simt/meetings.h"
#include "backend/ascendc/simt/pointers.h"
#include "backend/maths/functions.h"
#include "backend/portable/bind_inputs.h"
#include "backend/portable/expand_accesses.h"
#include "backend/portable/guard_edge_cases.h"
#include "backend/portable/widen_narrow_integers.h"
#include "backend/simt/patterns.h"
#include "backend/simt/widen_halves.h"
#include "ir/expand.h"
#include "runtime/rejections.h"
#include "transform/eliminate_common_subexpressions.h"
#include "transform/eliminate_dead_code.h"
#include "transform/expand_missing_ops.h"
#include "transform/optimize.h"
#include "transform/promote_locals.h"
#include "transform/tidy.h"

namespace rewarp::ascendc::simt {

using namespace ir;
using namespace rewarp::simt;
using enum Opcode;

namespace {

/// The vendor's pages give these the results that a Program does, for zeros, NaNs and values out of range.
constexpr Opcode kExact[] = {FMin, FMax, FToS, FToU};

/// The headers take an integer to a 16-bit float through a double, which is what the direct op means.
Value convertDirectly(Builder& b, const Op& op) {
  if (op.opcode != FConvert || bitWidth(b.kernel().typeOf(op.result())) != 16) return {};
  const Op* wide = b.kernel().definition(op.operands[0]);
  if (wide == nullptr || (wide->opcode != SToF && wide->opcode != UToF) ||
      b.kernel().typeOf(wide->result()) != Type::F64)
    return {};
  return b.emit(wide->opcode, b.kernel().typeOf(op.result()), wide->operands);
}

/// The ops on bf16 for which widenHalves would use doubles.
Value withoutDoubles(Builder& b, const Op& op) {
  const auto wide = [&](size_t operand) { return b.emit(FConvert, Type::F32, {op.operands[operand]}); };
  if (op.opcode == Fma) {
    // Outside the range of normal floats the product is not exact, and fmaf does better.
    const Value product = b.emit(FMul, {wide(0), wide(1)});
    const Value size = b.emit(FAbs, {product});
    const Value isExact = b.emit(And, {b.emit(FLe, {b.real(Type::F32, 0x1p-126), size}),
                                       b.emit(FLe, {size, b.constant(Type::F32, 0x7f7fffff)})});
    const Value sum =
        b.emit(Select, {isExact, sumToOdd(b, product, wide(2)), b.emit(Fma, {wide(0), wide(1), wide(2)})});
    return b.emit(FConvert, Type::BF16, {sum});
  }
  if (op.opcode != SToF && op.opcode != UToF) return {};

  // The top 24 bits convert exactly, and the last of them tells whether any below is set.
  const Value x = op.operands[0];
  const Type type = b.kernel().typeOf(x);
  const Value isNegative = op.opcode == SToF ? b.withConstant(SLt, x, 0) : b.constant(Type::I1, 0);
  const Value size = b.emit(Select, {isNegative, b.emit(Sub, {b.constant(type, 0), x}), x});
  const uint32_t spare = bitWidth(type) - 24;
  const Value shift = b.emit(Sub, {b.constant(type, spare), b.withConstant(UMin, b.emit(LeadingZeros, {size}), spare)});
  const Value top = b.emit(Shl, {b.emit(LShr, {size, shift}), shift});
  const Value sticky = b.emit(Shl, {b.emit(ZExt, type, {b.emit(Ne, {top, size})}), shift});
  const Value odd = b.emit(UToF, Type::F32, {b.emit(Or, {top, sticky})});
  return b.emit(FConvert, Type::BF16, {b.emit(Select, {isNegative, b.emit(FNeg, {odd}), odd})});
}

/// Replaces the ops whose namesakes on the 950 mean something else.
Value keepMeaning(Builder& b, const Op& op) {
  if (!op.has(Pure)) return {};
  const Type type = b.kernel().typeOf(op.result());
  if (type == Type::BF16) return withoutDoubles(b, op);
  switch (op.opcode) {
    // The vendor supports these on a part of their domains.
    case Sinh:
    case Cosh:
    case Asinh:
    case Acosh: return maths::inlineFunction(b, op, {.hasFma = true});
    case FToS:
    case FToU:
      if (type != Type::I64) return {};
      return b.emit(Select, {b.emit(FNe, {op.operands[0], op.operands[0]}), b.constant(type, uint64_t{1} << 63),
                             b.emit(op.opcode, type, op.operands)});
    default: return {};
  }
}

/// widenHalves picks a NaN before each conversion to f16, and the dialect's conversion does that itself.
void dropChoicesOfNan(Kernel& kernel) {
  walk(kernel, kernel.body, [&](OpId id) {
    Op& op = kernel[id];
    if (op.opcode != FConvert || kernel.typeOf(op.result()) != Type::F16) return;
    op.operands[0] = kernel.definition(op.operands[0], Select)->operands[2];
  });
}

/// `__trap` takes no text.
void dropTextsOfTraps(Kernel& kernel) {
  expandOps(kernel, [](Builder& b, const Op& op) -> std::optional<Value> {
    if (op.opcode != Trap) return std::nullopt;
    return b.emit(Trap, {b.constant(Type::Ptr, 0)});
  });
}

}  // namespace

portable::Shader lower(const Program& program, const portable::Variant& variant) {
  runtime::throwIfRejected(program, program.kernels[0]);
  const portable::Target target{.hasCudaAtomics = true};
  portable::Shader shader{.kernel = program.kernels[0], .block = variant.block};
  Kernel& kernel = shader.kernel;

  dropTextsOfTraps(kernel);
  variant.optimize ? transform::optimize(kernel, variant.block) : transform::specializeBlock(kernel, variant.block);
  expandOps(kernel, convertDirectly);
  transform::tidy(kernel, shader.block);
  refuseWhatIsMissing(kernel, program);
  refuseWaiting(kernel, program);
  shader.block = lowerMeetings(kernel, variant.block);
  expandLocalAtomics(kernel);
  while (transform::promoteLocals(kernel)) transform::tidy(kernel, shader.block);

  portable::expandAccesses(kernel, target);
  bypassDataCache(kernel);
  expandOps(kernel, keepMeaning);
  widenHalves(kernel, {.convertsHalves = true, .prefersFloats = true});
  dropChoicesOfNan(kernel);
  transform::tidy(kernel, shader.block);
  portable::widenNarrowIntegers(kernel);
  transform::tidy(kernel, shader.block);

  // Nothing that knows the ops' full meaning may run from here on, as it could take a guard for needless.
  portable::widenNarrowIntegers(kernel);
  // The 950's copysignf looks at the value of its second operand, not at its sign bit.
  transform::expandMissingOps(kernel, [](Opcode opcode) { return opcode == CopySign || opcode == TrailingZeros; });
  portable::guardEdgeCases(kernel, shader.block, true, kExact);
  transform::eliminateCommonSubexpressions(kernel);
  transform::eliminateDeadCode(kernel);
  refuseWhatIsMissing(kernel, program);
  shader.inputs = portable::bindInputs(kernel, program, {}, target, variant, true);
  requireRoom(kernel, program, shader.block);
  indexByElements(kernel);
  transform::eliminateDeadCode(kernel);
  return shader;
}

}  // namespace rewarp::ascendc::simt
