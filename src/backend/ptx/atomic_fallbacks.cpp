#include <algorithm>

#include "analysis/provenance.h"
#include "backend/ptx/fallbacks.h"
#include "backend/simt/patterns.h"
#include "ir/expand.h"

namespace rewarp::nvptx {

using namespace ir;
using enum Opcode;

namespace {

/// What an atomic stores in place of `old`.
Value updated(Builder& b, const Op& op, Value old) {
  constexpr Opcode kPlain[] = {Add, And, Or, Xor, SMin, SMax, UMin, UMax};
  const Value x = op.operands[1];
  switch (op.opcode) {
    case AtomicExchange: return x;
    case AtomicFAdd: return b.emit(FAdd, {old, x});
    case AtomicCas: return b.emit(Select, {b.emit(Eq, {old, x}), op.operands[2], old});
    case AtomicInc:
      return b.emit(Select, {b.emit(ULe, {x, old}), b.constant(b.kernel().typeOf(x), 0), b.withConstant(Add, old, 1)});
    case AtomicDec:
      return b.emit(Select,
                    {b.emit(Or, {b.withConstant(Eq, old, 0), b.emit(ULt, {x, old})}), x, b.withConstant(Sub, old, 1)});
    default: return b.emit(kPlain[static_cast<int>(op.opcode) - static_cast<int>(AtomicAdd)], {old, x});
  }
}

bool hasInstruction(Opcode opcode, Type type, const Architecture& architecture) {
  if (type == Type::BF16) return architecture.addsBFloatsAtomically();
  if (sizeOf(type) == 2) return architecture.isVolta() && (opcode == AtomicCas || opcode == AtomicFAdd);
  return sizeOf(type) == 4 || (sizeOf(type) == 8 && opcode != AtomicInc && opcode != AtomicDec);
}

Value updateInWord(Builder& b, const Op& op, Type type) {
  const Value misalignment = b.withConstant(And, simt::toBits(b, op.operands[0]), 3);
  const Value address = b.emit(PtrAdd, {op.operands[0], b.emit(Sub, {b.constant(Type::I64, 0), misalignment})});
  const Value shift = b.withConstant(Shl, b.emit(Trunc, Type::I32, {misalignment}), 3);
  const auto fieldOf = [&](Builder& at, Value word) { return simt::fromBits(at, at.emit(LShr, {word, shift}), type); };
  Access access = op.access;
  access.alignment = 4;
  return fieldOf(b, simt::updateAtomically(b, address, Type::I32, access, [&](Builder& in, Value word) {
                   const Value old = fieldOf(in, word);
                   const Value change = in.emit(
                       Xor, {simt::toBits(in, old, Type::I32), simt::toBits(in, updated(in, op, old), Type::I32)});
                   return in.emit(Xor, {word, in.emit(Shl, {change, shift})});
                 }));
}

void separateLocalAtomics(Kernel& kernel) {
  using Kind = analysis::Object::Kind;
  const analysis::Provenance provenance(kernel);
  const auto isLocal = [&](uint32_t index) { return kernel.variables[index].space == Variable::Space::Local; };
  bool anyEscapes = false;
  for (uint32_t i = 0; i < kernel.variables.size(); ++i)
    anyEscapes |= isLocal(i) && provenance.escapes({Kind::Variable, i});
  const auto mayBeLocal = [&](analysis::Object object) {
    return object.kind == Kind::Variable ? isLocal(object.index) : object.kind == Kind::Unknown && anyEscapes;
  };
  expandOps(kernel, [&](Builder& b, const Op& op) {
    if (!isReadModifyWrite(op.opcode) || std::ranges::none_of(provenance.of(op.operands[0]), mayBeLocal))
      return Value{};
    const Type type = kernel.typeOf(op.result());
    const auto plainly = [&](Builder& in) {
      const Value old = in.load(type, op.operands[0], {.alignment = sizeOf(type)});
      in.access(Store, {op.operands[0], updated(in, op, old)}, {.alignment = sizeOf(type)});
      return old;
    };
    return simt::choose(b, b.emit(IsLocal, {op.operands[0]}), plainly,
                        [&](Builder& in) { return in.access(op.opcode, op.operands, op.access); });
  });
}

}  // namespace

void expandMissingAtomics(Kernel& kernel, const Architecture& architecture) {
  separateLocalAtomics(kernel);
  expandOps(kernel, [&](Builder& b, const Op& op) {
    if (!isReadModifyWrite(op.opcode)) return Value{};
    const Type type = kernel.typeOf(op.result());
    if (hasInstruction(op.opcode, type, architecture)) return Value{};
    if (!hasInstruction(AtomicCas, integerLike(type), architecture)) return updateInWord(b, op, type);
    return simt::updateAtomically(b, op.operands[0], type, op.access,
                                  [&](Builder& in, Value old) { return updated(in, op, old); });
  });
}

}  // namespace rewarp::nvptx
