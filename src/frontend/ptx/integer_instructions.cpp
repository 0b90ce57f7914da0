#include "frontend/ptx/semantics.h"

namespace rewarp::ptx {
namespace {

using ir::Opcode;
using Operands = std::span<const Value>;

/// An integer type, or a pair of 16 bits.
Type laneType(Instruction& in) {
  const Type type = in.type();
  if (!type.isInteger() || type.width < 16) in.refuse();
  return type;
}

/// The sum of `add`, `sub` and `mad`, with the carry that a final c reads and that .cc writes. As in the hardware, a
/// difference adds the complement, and so leaves the flag set when it does not borrow.
Value sum(Instruction& in, Value a, Value b, bool subtracts = false) {
  const bool readsCarry = in.opcode().ends_with('c');
  const bool writesCarry = in.take("cc");
  if (!readsCarry && !writesCarry) {
    const bool saturates = a.type == kS32 && in.take("sat");
    if (saturates) a = a.to(kS64);
    const Value result = subtracts ? a - b : a + b;
    return saturates ? saturate(result, 32, true).to(kS32) : result;
  }
  const Cell carry = in.code.threadState("carry", kPredicate);
  const Value partial = a.bits() + (subtracts ? ~b : b);
  const Value result = partial + (readsCarry ? carry.get() : partial.like(subtracts));
  if (writesCarry) carry.set((partial < a) | (result < partial));
  return result.as(a.type);
}

void addOrSubtract(Instruction& in) {
  in.mapLanes(laneType(in), 2, [&](Operands x) { return sum(in, x[0], x[1], in.opcode().starts_with("sub")); });
}

Value product(Instruction& in) {
  const Type type = in.integerType();
  const Value a = in.read(1, type);
  const Value b = in.read(2, type);
  if (in.take("lo")) return a * b;
  if (in.take("hi")) return apply(type.isSigned() ? Opcode::SMulHigh : Opcode::UMulHigh, a, b);
  if (type.width == 64 || !in.take("wide")) in.refuse();
  return a.to(type.withWidth(2 * type.width)) * b;
}

Value product24(Instruction& in) {
  const Type type = in.type({kU32, kS32});
  const Value a = extend(in.read(1, type), 24);
  const Value b = extend(in.read(2, type), 24);
  return in.require({"lo", "hi"}) == 0 ? a * b : (a.to(type.withWidth(64)) * b >> 16).to(type);
}

void accumulate(Instruction& in, Value term) { in.write(0, sum(in, term, in.read(3, term.type))); }

void extreme(Instruction& in) {
  const bool clampsAtZero = in.take("relu");
  in.mapLanes(laneType(in), 2, [&](Operands x) {
    const Value result = in.opcode() == "min" ? min(x[0], x[1]) : max(x[0], x[1]);
    return clampsAtZero ? max(result, 0) : result;
  });
}

void absoluteDifference(Instruction& in) {
  in.mapLanes(in.integerType(), 3, [](Operands x) {
    const Value greater = max(x[0], x[1]);
    return greater - min(x[0], x[1]) + x[2];
  });
}

void dotProduct(Instruction& in) {
  const unsigned count = in.opcode() == "dp4a" ? 4 : 2;
  const unsigned firstByte = count == 4 ? 0 : 2 * in.require({"lo", "hi"});
  const Type left = in.type({kU32, kS32}).withWidth(32 / count);
  const Type right = in.type({kU32, kS32}).withWidth(8);
  const Value a = in.read(1, kU32);
  const Value b = in.read(2, kU32);
  Value total = in.read(3, kS32);
  for (unsigned i = 0; i < count; ++i) {
    const Value factor = a.piece(left, i).to(kS32);
    total = total + factor * b.piece(right, firstByte + i);
  }
  in.write(0, total);
}

constexpr Semantics kTable[] = {
    {"add", addOrSubtract},
    {"addc", addOrSubtract},
    {"sub", addOrSubtract},
    {"subc", addOrSubtract},
    {"mul", [](Instruction& in) { in.write(0, product(in)); }},
    {"mul24", [](Instruction& in) { in.write(0, product24(in)); }},
    {"mad", [](Instruction& in) { accumulate(in, product(in)); }},
    {"madc", [](Instruction& in) { accumulate(in, product(in)); }},
    {"mad24", [](Instruction& in) { accumulate(in, product24(in)); }},
    {"div", [](Instruction& in) { in.mapLanes(in.integerType(), 2, [](Operands x) { return x[0] / x[1]; }); }},
    {"rem", [](Instruction& in) { in.mapLanes(in.integerType(), 2, [](Operands x) { return x[0] % x[1]; }); }},
    {"neg", [](Instruction& in) { in.write(0, -in.read(1, in.integerType())); }},
    {"abs", [](Instruction& in) { in.write(0, abs(in.read(1, in.type({kS32.withWidth(16), kS32, kS64})))); }},
    {"min", extreme},
    {"max", extreme},
    {"sad", absoluteDifference},
    {"dp4a", dotProduct},
    {"dp2a", dotProduct}};

}  // namespace

SemanticsTable integerInstructions() { return kTable; }

}  // namespace rewarp::ptx
