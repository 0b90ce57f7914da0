#include "frontend/ptx/semantics.h"
#include "frontend/ptx/special_registers.h"
#include "ir/warp.h"

namespace rewarp::ptx {
namespace {

using ir::Opcode;

/// The old forms without .sync involve the active lanes.
Value takeMask(Instruction& in, size_t index) {
  return in.take("sync") ? in.read(index, kU32) : in.code.op(Opcode::ActiveMask, kU32);
}

Value ballot(Value mask, Value vote) { return mask.code->op(Opcode::Ballot, kU32, {mask, vote}); }
Value membersOf(Value mask) { return ballot(mask, mask.code->constant(kPredicate, 1)); }

void shuffle(Instruction& in) {
  constexpr Opcode kOpcodes[] = {Opcode::ShuffleUp, Opcode::ShuffleDown, Opcode::ShuffleXor, Opcode::ShuffleIndex};
  const size_t mode = in.require({"up", "down", "bfly", "idx"});
  const Value own = in.read(1, in.type({kU32}));
  const Value operand = in.read(2, kS32) & 31;
  const Value control = in.read(3, kS32);
  const Value groupBits = control >> 8 & 31;
  const Value lane = laneId(in.code).as(kS32);
  const Value first = lane & groupBits;
  const Value bound = first | (control & 31 & ~groupBits);
  const Value sources[] = {lane - operand, lane + operand, lane ^ operand, first | (operand & ~groupBits)};
  const Value isInRange = kOpcodes[mode] == Opcode::ShuffleUp ? sources[mode] >= bound : sources[mode] <= bound;

  // The op has no bound but the end of the group.
  const Value width = groupBits.like(ir::kWarpSize) - groupBits;
  const Value other = in.code.op(kOpcodes[mode], kU32, {takeMask(in, 4), own, operand, width});
  const Value isPlain = (control & 31) == (kOpcodes[mode] == Opcode::ShuffleUp ? 0 : 31);
  in.writeWithPredicate(select(isPlain | isInRange, other, own), [&] { return isInRange; });
}

void vote(Instruction& in) {
  const Value mask = takeMask(in, 2);
  const Value own = in.read(1, kPredicate);
  if (in.type({kPredicate, kU32}) == kU32 && in.take("ballot")) return in.write(0, ballot(mask, own));
  if (in.take("any")) return in.write(0, ballot(mask, own) != 0);
  const Value all = ballot(mask, !own) == 0;
  in.write(0, in.require({"all", "uni"}) == 0 ? all : all | (ballot(mask, own) == 0));
}

void match(Instruction& in) {
  const Value mask = takeMask(in, 2);
  const Value peers = in.code.op(Opcode::MatchAny, kU32, {mask, in.read(1, in.type({kU32, kU64}))});
  if (in.require({"any", "all"}) == 0) return in.write(0, peers);
  const Value agree = peers == Term(membersOf(mask));
  in.writeWithPredicate(select(agree, peers, 0), [&] { return agree; });
}

void reduce(Instruction& in) {
  const Value mask = takeMask(in, 2);
  const Value own = in.read(1, in.type({kU32, kS32}));
  const Opcode operations[] = {Opcode::Add,
                               Opcode::And,
                               Opcode::Or,
                               Opcode::Xor,
                               own.type.isSigned() ? Opcode::SMin : Opcode::UMin,
                               own.type.isSigned() ? Opcode::SMax : Opcode::UMax};
  const Opcode operation = operations[in.require({"add", "and", "or", "xor", "min", "max"})];

  const Cell remaining = in.code.cell(membersOf(mask));
  const auto next = [&] {
    const Value lanes = remaining.get();
    remaining.set(lanes & (lanes - 1));
    return in.code.op(Opcode::ShuffleIndex, own.type,
                      {mask, own, apply(Opcode::TrailingZeros, lanes), in.code.word(ir::kWarpSize)});
  };
  const Cell total = in.code.cell(next());
  in.code.repeatWhile([&] { return remaining.get() != 0; }, [&] { total.set(apply(operation, next(), total.get())); });
  in.write(0, total.get());
}

constexpr Semantics kTable[] = {
    {"shfl", shuffle},
    {"vote", vote},
    {"match", match},
    {"redux", reduce},
    {"activemask", [](Instruction& in) { in.write(0, in.code.op(Opcode::ActiveMask, in.type({kU32}))); }}};

}  // namespace

SemanticsTable warpInstructions() { return kTable; }

}  // namespace rewarp::ptx
