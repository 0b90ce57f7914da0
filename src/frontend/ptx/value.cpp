#include "frontend/ptx/value.h"

#include "frontend/ptx/code.h"

namespace rewarp::ptx {
namespace {

using ir::Opcode;

Opcode byType(Value a, Opcode isUnsigned, Opcode isSigned, Opcode isFloat) {
  return a.type.isFloat() ? isFloat : a.type.isSigned() ? isSigned : isUnsigned;
}

Value compare(Opcode opcode, Value a, const Term& b) { return a.code->op(opcode, kPredicate, {a, a.like(b)}); }

}  // namespace

Value Value::as(Type other) const {
  if (type == other || (type.isInteger() && other.isInteger())) return {code, raw, other};
  return code->op(Opcode::Bitcast, other, {*this});
}

Value Value::to(Type other) const {
  if (type == other) return *this;
  if (type.isFloat())
    return code->op(byType({.type = other}, Opcode::FToU, Opcode::FToS, Opcode::FConvert), other, {*this});
  if (other.isFloat()) {
    const Value word = type.width < 32 ? to(type.withWidth(32)) : *this;
    return code->op(type.isSigned() ? Opcode::SToF : Opcode::UToF, other, {word});
  }
  if (type.width == other.width) return as(other);
  return code->op(other.width < type.width ? Opcode::Trunc
                  : type.isSigned()        ? Opcode::SExt
                                           : Opcode::ZExt,
                  other, {*this});
}

Value Value::like(const Term& term) const {
  if (const auto* value = std::get_if<Value>(&term.content_)) return value->to(type);
  if (const auto* real = std::get_if<double>(&term.content_)) return code->real(type, *real);
  const int64_t integer = std::get<int64_t>(term.content_);
  return type.isFloat() ? code->real(type, static_cast<double>(integer)) : code->constant(type, integer);
}

Value Value::piece(Type element, unsigned index) const {
  return (index == 0 ? bits() : bits() >> index * element.width).to(element.bits()).as(element);
}

Value apply(Opcode opcode, Value a) { return a.code->op(opcode, a.type, {a}); }
Value apply(Opcode opcode, Value a, const Term& b) { return a.code->op(opcode, a.type, {a, a.like(b)}); }

Value operator+(Value a, const Term& b) {
  if (a.type == kPointer) return a.code->op(Opcode::PtrAdd, kPointer, {a, Value{a.code, nullptr, kS64}.like(b)});
  return apply(a.type.isFloat() ? Opcode::FAdd : Opcode::Add, a, b);
}

Value operator-(Value a, const Term& b) { return apply(a.type.isFloat() ? Opcode::FSub : Opcode::Sub, a, b); }
Value operator*(Value a, const Term& b) { return apply(a.type.isFloat() ? Opcode::FMul : Opcode::Mul, a, b); }
Value operator/(Value a, const Term& b) { return apply(byType(a, Opcode::UDiv, Opcode::SDiv, Opcode::FDiv), a, b); }
Value operator%(Value a, const Term& b) { return apply(a.type.isSigned() ? Opcode::SRem : Opcode::URem, a, b); }
Value operator&(Value a, const Term& b) { return apply(Opcode::And, a, b); }
Value operator|(Value a, const Term& b) { return apply(Opcode::Or, a, b); }
Value operator^(Value a, const Term& b) { return apply(Opcode::Xor, a, b); }
Value operator<<(Value a, const Term& b) { return apply(Opcode::Shl, a, b); }
Value operator>>(Value a, const Term& b) { return apply(a.type.isSigned() ? Opcode::AShr : Opcode::LShr, a, b); }
Value operator-(Value a) { return a.type.isFloat() ? apply(Opcode::FNeg, a) : a.like(0) - a; }
Value operator~(Value a) { return a ^ -1; }

Value operator==(Value a, const Term& b) { return compare(a.type.isFloat() ? Opcode::FEq : Opcode::Eq, a, b); }
Value operator!=(Value a, const Term& b) { return compare(a.type.isFloat() ? Opcode::FNe : Opcode::Ne, a, b); }
Value operator<(Value a, const Term& b) { return compare(byType(a, Opcode::ULt, Opcode::SLt, Opcode::FLt), a, b); }
Value operator<=(Value a, const Term& b) { return compare(byType(a, Opcode::ULe, Opcode::SLe, Opcode::FLe), a, b); }

Value select(Value condition, Value ifTrue, const Term& ifFalse) {
  return condition.code->op(Opcode::Select, ifTrue.type, {condition, ifTrue, ifTrue.like(ifFalse)});
}

Value min(Value a, const Term& b) { return apply(byType(a, Opcode::UMin, Opcode::SMin, Opcode::FMin), a, b); }
Value max(Value a, const Term& b) { return apply(byType(a, Opcode::UMax, Opcode::SMax, Opcode::FMax), a, b); }
Value abs(Value a) { return a.type.isFloat() ? apply(Opcode::FAbs, a) : max(a, -a); }
Value fma(Value a, Value b, Value c) { return a.code->op(Opcode::Fma, a.type, {a, b, c}); }

Value saturate(Value a, unsigned width, bool isSigned) {
  const uint64_t highest = (uint64_t{1} << (width - isSigned)) - 1;
  return min(a.type.isSigned() ? max(a, isSigned ? ~highest : 0) : a, highest);
}

Value extend(Value a, const Term& width) {
  const Value excess = a.like(a.type.width) - width;
  return a << excess >> excess;
}

Value pack(const std::vector<Value>& pieces) {
  const unsigned width = pieces[0].type.width;
  const Type whole = kU32.withWidth(width * pieces.size());
  Value result = pieces[0].bits().to(whole);
  for (size_t i = 1; i < pieces.size(); ++i) result = result | pieces[i].bits().to(whole) << i * width;
  return result;
}

}  // namespace rewarp::ptx
