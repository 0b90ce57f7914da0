#include "backend/ascendc/simt/meetings.h"

#include <algorithm>
#include <bit>
#include <optional>

#include "analysis/ranges.h"
#include "analysis/uniformity.h"
#include "backend/ascendc/simt/limits.h"
#include "backend/portable/converge.h"
#include "backend/portable/keep_in_step.h"
#include "backend/simt/member_uniformity.h"
#include "backend/simt/patterns.h"
#include "backend/simt/shuffle_source.h"
#include "ir/expand.h"
#include "ir/warp.h"

namespace rewarp::ascendc::simt {

using namespace ir;
using namespace rewarp::simt;
using enum Opcode;

namespace {

/// The 950 does not count a thread that has exited as arrived. One that traps ends the launch.
bool mayExitBeforeBarrier(const Kernel& kernel) {
  const analysis::Uniformity uniformity(kernel);
  bool someLeft = false;
  for (const OpId id : kernel.body.ops) {
    Opcode previous = Unreachable;
    walk(kernel, id, [&](OpId nested) {
      someLeft |= kernel[nested].opcode == Exit && previous != Trap && uniformity.diverges(nested);
      previous = kernel[nested].opcode;
    });
    if (someLeft && anyOpHas(kernel, id, BlockWide)) return true;
  }
  return false;
}

/// Whether lanes may skip a warp op and go round a loop. Which lanes are active at the loop's warp ops then depends on
/// where the vendor's compiler lets them meet again.
bool lanesMayOvertake(const Kernel& kernel, const Region& region, const analysis::Uniformity& lanes, bool inLoop) {
  return std::ranges::any_of(region.ops, [&](OpId id) {
    const Op& op = kernel[id];
    if (!op.has(Construct) || !anyOpHas(kernel, id, WarpWide)) return false;
    if (lanes.continuesApart(id) || (inLoop && lanes.diverges(id))) return true;
    return std::ranges::any_of(op.regions, [&](const Region& nested) {
      return lanesMayOvertake(kernel, nested, lanes, inLoop || op.opcode == Loop);
    });
  });
}

/// What the threads add to a word between two barriers. The word is never reset, which would take a third.
void expandBarrierCounts(Kernel& kernel) {
  if (!anyOp(kernel, kernel.body, [](const Op& op) { return op.opcode == BarrierCount; })) return;
  constexpr Access kWord{.alignment = 4};
  const uint32_t votes = kernel.addVariable({.name = "votes", .size = 4, .alignment = 4, .elementSize = 4});
  expandOps(kernel, [&](Builder& b, const Op& op) -> Value {
    if (op.opcode != BarrierCount) return {};
    const Value word = b.leaf(Address, votes);
    const Value before = b.load(Type::I32, word, kWord);
    b.emit(Barrier);
    when(b, op.operands[0], [&](Builder& then) {
      then.access(AtomicAdd, {word, then.constant(Type::I32, 1)},
                  {.alignment = 4, .order = Order::Relaxed, .scope = Scope::Block});
    });
    b.emit(Barrier);
    return b.emit(Sub, {b.load(Type::I32, word, kWord), before});
  });

  std::vector<OpId> prologue;
  Builder start(kernel, prologue);
  start.access(Store, {start.leaf(Address, votes), start.constant(Type::I32, 0)}, kWord);
  start.emit(Barrier);
  kernel.body.ops.insert(kernel.body.ops.begin(), prologue.begin(), prologue.end());
}

Value expandMatch(Builder& b, const Op& op) {
  const Value zero = b.constant(Type::I32, 0);
  const OpId loop = b.loop({zero, zero}, {{Type::I32}});
  Builder body = b.inside(loop);
  const Value lane = b.kernel()[loop].regions[0].parameters[0];
  const Value found = b.kernel()[loop].regions[0].parameters[1];
  const OpId done = body.ifElse(body.withConstant(Eq, lane, kWarpSize));
  body.inside(done, 0).breakFrom(loop, {found});
  body.inside(done, 1).breakFrom(done);
  const Value other =
      body.emit(ShuffleIndex, {op.operands[0], op.operands[1], lane, body.constant(Type::I32, kWarpSize)});
  const Value bit = body.emit(Shl, {body.emit(ZExt, Type::I32, {body.emit(Eq, {other, op.operands[1]})}), lane});
  body.continueWith(loop, {body.withConstant(Add, lane, 1), body.emit(Or, {found, bit})});
  const Value members = b.emit(Ballot, {op.operands[0], b.constant(Type::I1, 1)});
  return b.emit(And, {b.kernel()[loop].result(), members});
}

/// CUDA takes a lane or a distance modulo 32. The 950 does not, and wants the operand of an xor below the width.
Value fitShuffle(Builder& b, const Op& op, const analysis::Ranges& ranges) {
  const Type type = b.kernel().typeOf(op.result());
  const uint64_t width = b.kernel().constant(op.operands[3]).value_or(0);
  const uint64_t highest = ranges.of(op.operands[2]).high;
  Opcode opcode = op.opcode;
  std::vector<Value> operands = op.operands;
  if (width < 2 || width > kWarpSize || !std::has_single_bit(width) ||
      (opcode == ShuffleXor && width < kWarpSize && highest >= width)) {
    opcode = ShuffleIndex;
    operands[2] = emitShuffleSource(b, op);
    operands[3] = b.constant(Type::I32, kWarpSize);
  } else if (highest >= kWarpSize) {
    operands[2] = b.withConstant(And, operands[2], kWarpSize - 1);
  }
  if (type == Type::F32) return b.emit(opcode, operands);
  operands[1] = toBits(b, operands[1], bitWidth(type) == 64 ? Type::I64 : Type::I32);
  return fromBits(b, b.emit(opcode, operands), type);
}

}  // namespace

Dim3 lowerMeetings(Kernel& kernel, Dim3 block) {
  const portable::Meetings arranged =
      portable::arrangeMeetings(kernel, block, {kMostThreads, kMostThreads, kMostThreads});
  const auto overtake = [&] {
    return anyOpHas(kernel, kernel.body, WarpWide) &&
           lanesMayOvertake(kernel, kernel.body, MemberUniformity(kernel, arranged.block.x).ofWarp(), false);
  };
  if (arranged.runsInRounds || mayExitBeforeBarrier(kernel) || overtake()) portable::keepInStep(kernel);

  const analysis::Ranges ranges(kernel, arranged.block);
  expandOps(kernel, [&](Builder& b, const Op& op) {
    return isShuffle(op.opcode) ? fitShuffle(b, op, ranges) : op.opcode == MatchAny ? expandMatch(b, op) : Value{};
  });
  expandBarrierCounts(kernel);
  return arranged.block;
}

}  // namespace rewarp::ascendc::simt
