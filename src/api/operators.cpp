#include <fmt/core.h>

#include "api/draft.h"

namespace rewarp {

using namespace api;
using enum ir::Opcode;
using State = Builder::State;

namespace {

/// An operator's op for each kind of operand. Where it has none, the verifier refuses the integers' one.
struct Meanings {
  ir::Opcode ofSigned;
  ir::Opcode ofUnsigned = ofSigned;
  ir::Opcode ofFloat = ofSigned;
};

/// Null if neither is a value of a builder that still exists. The result is then one that no builder accepts.
std::shared_ptr<State> builderOf(const Operand& a, const Operand& b) {
  for (const Operand* operand : {&a, &b}) {
    const Value* value = std::get_if<Value>(&operand->content);
    std::shared_ptr<State> state = value != nullptr && value->owner ? value->owner->builder.lock() : nullptr;
    if (!state) continue;
    state->inKernelAt(a.caller);
    return state;
  }
  return nullptr;
}

std::optional<Type> typeOfValue(const Operand& operand) {
  const Value* value = std::get_if<Value>(&operand.content);
  return value != nullptr ? std::optional(value->type) : std::nullopt;
}

/// Where the sign matters, a number must keep its value: 200 as an i8 would be -56.
void checkSign(State& state, const Operand& operand, Type type) {
  const int64_t* number = std::get_if<int64_t>(&operand.content);
  if (number == nullptr || !isInteger(type)) return;
  const bool isNegative = isSigned(operand.type) && *number < 0;
  if (isNegative == (isSigned(type) && ir::signExtend(*number, toIr(type)) < 0)) return;
  const std::string text = isNegative ? std::to_string(*number) : std::to_string(static_cast<uint64_t>(*number));
  state.mistake(fmt::format("{} does not fit in {}", text, nameOf(type)),
                "cast the other operand to a type that holds it");
}

Value combine(const Operand& a, const Operand& b, Meanings meanings) {
  const std::shared_ptr<State> state = builderOf(a, b);
  if (!state) return {};
  const Value left = state->resolve(a, typeOfValue(b));
  const Value right = state->resolve(b, left.type);
  if (left.type != right.type) {
    state->mistake(fmt::format("an operator has operands of types {} and {}", nameOf(left.type), nameOf(right.type)),
                   "convert one with Builder::cast");
  }
  if (meanings.ofSigned != meanings.ofUnsigned) {
    for (const Operand* operand : {&a, &b}) checkSign(*state, *operand, left.type);
  }
  const ir::Opcode opcode = isFloat(left.type)    ? meanings.ofFloat
                            : isSigned(left.type) ? meanings.ofSigned
                                                  : meanings.ofUnsigned;
  return state->apply(opcode, {left, right});
}

/// `direction` is 1 or -1.
Value advance(const Operand& pointer, const Operand& count, int64_t direction) {
  const std::shared_ptr<State> state = builderOf(pointer, count);
  if (!state) return {};
  Value start = state->resolve(pointer);
  const Value index = state->resolve(count);
  if (!start.element || !isInteger(index.type)) {
    state->mistake("only an integer can be added to a pointer, and only to one that has an element type",
                   "cast the index, or set the pointer's `element`");
    return start;
  }
  const Value bytes = state->apply(Mul, {state->cast(index, Type::I64), direction * sizeOf(*start.element)});
  Value moved = state->apply(PtrAdd, {start, bytes});
  moved.element = start.element;
  return moved;
}

bool isPointer(const Operand& operand) { return typeOfValue(operand) == Type::Pointer; }

}  // namespace

Value operator+(const Operand& a, const Operand& b) {
  if (isPointer(a)) return advance(a, b, 1);
  return isPointer(b) ? advance(b, a, 1) : combine(a, b, {Add, Add, FAdd});
}

Value operator-(const Operand& a, const Operand& b) {
  return isPointer(a) ? advance(a, b, -1) : combine(a, b, {Sub, Sub, FSub});
}
Value operator*(const Operand& a, const Operand& b) { return combine(a, b, {Mul, Mul, FMul}); }
Value operator/(const Operand& a, const Operand& b) { return combine(a, b, {SDiv, UDiv, FDiv}); }
Value operator%(const Operand& a, const Operand& b) { return combine(a, b, {SRem, URem}); }
Value operator&(const Operand& a, const Operand& b) { return combine(a, b, {And}); }
Value operator|(const Operand& a, const Operand& b) { return combine(a, b, {Or}); }
Value operator^(const Operand& a, const Operand& b) { return combine(a, b, {Xor}); }
Value operator<<(const Operand& a, const Operand& b) { return combine(a, b, {Shl}); }
Value operator>>(const Operand& a, const Operand& b) { return combine(a, b, {AShr, LShr}); }
Value operator==(const Operand& a, const Operand& b) { return combine(a, b, {Eq, Eq, FEq}); }
Value operator!=(const Operand& a, const Operand& b) { return combine(a, b, {Ne, Ne, FNe}); }
Value operator<(const Operand& a, const Operand& b) { return combine(a, b, {SLt, ULt, FLt}); }
Value operator<=(const Operand& a, const Operand& b) { return combine(a, b, {SLe, ULe, FLe}); }
Value operator>(const Operand& a, const Operand& b) { return b < a; }
Value operator>=(const Operand& a, const Operand& b) { return b <= a; }
Value operator!(const Operand& a) { return a == Operand(0); }

Value operator-(const Operand& a) {
  const std::shared_ptr<State> state = builderOf(a, a);
  if (!state) return {};
  return isFloat(*typeOfValue(a)) ? state->apply(FNeg, {a}) : state->apply(Sub, {0, a});
}

}  // namespace rewarp
