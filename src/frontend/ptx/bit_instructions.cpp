#include "frontend/ptx/semantics.h"

namespace rewarp::ptx {
namespace {

using ir::Opcode;
using Operands = std::span<const Value>;

Type logicalType(Instruction& in) { return in.type({kPredicate, kU16, kU32, kU64, kS32.withWidth(16), kS32, kS64}); }

template <Opcode kOpcode>
void logical(Instruction& in) {
  in.mapLanes(logicalType(in), 2, [](Operands x) { return apply(kOpcode, x[0], x[1]); });
}

template <Opcode kOpcode>
void count(Instruction& in) {
  in.write(0, apply(kOpcode, in.read(1, in.type({kU32, kU64}))).to(kU32));
}

Value lowBits(Value count) { return ~(count.like(-1) << count); }

/// A position or a width from 0 to 32, by .wrap or .clamp.
Value readAmount(Instruction& in, size_t index, bool wraps) {
  const Value amount = in.read(index, kU32);
  return wraps ? amount & 31 : min(amount, 32);
}

bool takeWrap(Instruction& in) { return in.require({"clamp", "wrap"}) == 1; }

void shift(Instruction& in) {
  const Value a = in.read(1, in.integerType());
  Value amount = in.read(2, kU32);
  if (a.type.width < 32) amount = min(amount, a.type.width);
  in.write(0, in.opcode() == "shl" ? a << amount : a >> amount);
}

void funnelShift(Instruction& in) {
  const Value low = in.read(1, in.type({kU32}));
  const Value high = in.read(2, kU32);
  const Value amount = readAmount(in, 3, takeWrap(in));
  const Value rest = amount.like(32) - amount;
  const bool isLeft = in.require({"r", "l"}) == 1;
  const Value upper = high << (isLeft ? amount : rest);
  in.write(0, upper | low >> (isLeft ? rest : amount));
}

/// The function whose truth table is the bits of `table` from `row` on.
Value lookUp(Value table, unsigned row, Operands inputs) {
  if (inputs.empty()) return -(table >> row & 1);
  const Value ifClear = lookUp(table, row, inputs.subspan(1));
  const Value ifSet = lookUp(table, row + (1U << (inputs.size() - 1)), inputs.subspan(1));
  return ifClear ^ (inputs[0] & (ifSet ^ ifClear));
}

void threeWayLogic(Instruction& in) {
  in.mapLanes(in.type({kU32}), 4, [](Operands x) { return lookUp(x[3], 0, x.first(3)); });
}

void findLeadingBit(Instruction& in) {
  Value a = in.read(1, in.type({kU32, kS32, kU64, kS64}));
  const unsigned top = a.type.width - 1;
  if (a.type.isSigned()) a = a ^ a >> top;
  const Value zeros = apply(Opcode::LeadingZeros, a).to(kU32);
  in.write(0, in.take("shiftamt") ? select(a != 0, zeros, -1) : zeros.like(top) - zeros);
}

void findNthBit(Instruction& in) {
  const Value mask = in.read(1, in.type({kU32}));
  const Value base = in.read(2, kU32);
  const Value offset = in.read(3, kS32);
  const Value upwards = select(offset == 0, mask >> base & 1, mask >> base);
  const Cell ahead = in.code.cell(select(offset < 0, apply(Opcode::BitReverse, mask) >> (base ^ 31), upwards));
  in.code.repeat(min(max(abs(offset).bits(), 1) - 1, 32), [&](Value) { ahead.set(ahead.get() & (ahead.get() - 1)); });
  const Value distance = apply(Opcode::TrailingZeros, ahead.get());
  in.write(0, select(distance != 32, base + select(offset < 0, -distance, distance), -1));
}

void extractField(Instruction& in) {
  const Value a = in.read(1, in.type({kU32, kS32, kU64, kS64}));
  const Value shifted = a >> (in.read(2, kU32) & 0xff);
  in.write(0, extend(shifted, min(in.read(3, kU32) & 0xff, a.type.width)));
}

void insertField(Instruction& in) {
  const Value field = in.read(1, in.type({kU32, kU64}));
  const Value base = in.read(2, field.type);
  const Value position = in.read(3, kU32) & 0xff;
  const Value mask = lowBits(field.like(in.read(4, kU32) & 0xff)) << position;
  in.write(0, base ^ ((base ^ field << position) & mask));
}

void makeMask(Instruction& in) {
  in.type({kU32});
  const bool wraps = takeWrap(in);
  const Value position = readAmount(in, 1, wraps);
  in.write(0, lowBits(readAmount(in, 2, wraps)) << position);
}

void extendField(Instruction& in) {
  const Value a = in.read(1, in.type({kU32, kS32}));
  in.write(0, extend(a, readAmount(in, 2, takeWrap(in))));
}

void permuteBytes(Instruction& in) {
  // Each mode is four ordinary selectors, of which the operand chooses one.
  constexpr uint64_t kModes[] = {0x6543'5432'4321'3210, 0x0123'7012'6701'5670, 0x3333'2222'1111'0000,
                                 0x3333'3222'3211'3210, 0x3210'2210'1110'0000, 0x3232'1010'3232'1010};
  const Value low = in.read(1, in.type({kU32}));
  const Value high = in.read(2, kU32);
  Value selector = in.read(3, kU32);
  if (const std::optional<size_t> mode = in.choose({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"})) {
    selector = (in.code.constant(kU64, kModes[*mode]) >> (selector & 3) * 16).to(kU32);
  }
  Value result = in.code.word(0);
  for (unsigned i = 0; i < 4; ++i) {
    const Value choice = selector >> 4 * i;
    const Value word = select((choice & 4) != 0, high, low);
    const Value byte = word >> (choice & 3) * 8;
    const Value sign = -(byte >> 7 & 1);
    result = result | (select((choice & 8) != 0, sign, byte) & 0xff) << 8 * i;
  }
  in.write(0, result);
}

constexpr Semantics kTable[] = {
    {"and", logical<Opcode::And>},
    {"or", logical<Opcode::Or>},
    {"xor", logical<Opcode::Xor>},
    {"not", [](Instruction& in) { in.write(0, ~in.read(1, logicalType(in))); }},
    {"cnot",
     [](Instruction& in) { in.mapLanes(in.integerType(), 1, [](Operands x) { return x[0].like(x[0] == 0); }); }},
    {"lop3", threeWayLogic},
    {"shl", shift},
    {"shr", shift},
    {"shf", funnelShift},
    {"popc", count<Opcode::PopCount>},
    {"clz", count<Opcode::LeadingZeros>},
    {"brev", [](Instruction& in) { in.write(0, apply(Opcode::BitReverse, in.read(1, in.type({kU32, kU64})))); }},
    {"bfind", findLeadingBit},
    {"fns", findNthBit},
    {"bfe", extractField},
    {"bfi", insertField},
    {"bmsk", makeMask},
    {"szext", extendField},
    {"prmt", permuteBytes}};

}  // namespace

SemanticsTable bitInstructions() { return kTable; }

}  // namespace rewarp::ptx
