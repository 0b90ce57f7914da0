#include <bit>

#include "analysis/ranges.h"
#include "backend/device/failures.h"
#include "backend/device/log.h"
#include "backend/ptx/fallbacks.h"
#include "backend/simt/patterns.h"
#include "ir/barriers.h"
#include "ir/expand.h"
#include "ir/warp.h"

namespace rewarp::nvptx {

using namespace ir;
using enum Opcode;

namespace {

constexpr uint32_t kHardwareBarriers = 16;
constexpr ir::Type kWord = ir::Type::I32;

/// Calls `before` with a builder in front of each op that passes `test`. The op stays.
template <typename Test, typename Before>
void insertBefore(Kernel& kernel, const Test& test, const Before& before) {
  expandOps(kernel, [&](Builder& b, Op& op) {
    if (test(op.opcode)) before(b, op);
    return Value{};
  });
}

Value linearIndex(Builder& b, Opcode position, Opcode extent) {
  Value index = b.leaf(position, 2);
  for (const int axis : {1, 0})
    index = b.emit(Add, {b.emit(Mul, {index, b.leaf(extent, axis)}), b.leaf(position, axis)});
  return index;
}

/// The blocks' shares add up to 2^31, so the counter's top bit flips when the last arrives, and it needs no reset.
void arriveAndWait(Builder& b, Value counter, Value log) {
  Value blocks = b.leaf(GridDim, 0);
  for (const int axis : {1, 2}) blocks = b.emit(Mul, {blocks, b.leaf(GridDim, axis)});
  const Value isFirst = b.withConstant(Eq, linearIndex(b, BlockId, GridDim), 0);
  const Value share =
      b.emit(Select, {isFirst, b.emit(Sub, {b.constant(kWord, 0x80000001), blocks}), b.constant(kWord, 1)});
  b.access(Fence, {}, {.order = Order::Sequential});
  const ir::Access relaxed{.alignment = 4, .order = Order::Relaxed};
  const Value before = b.access(AtomicAdd, {counter, share}, relaxed);

  const OpId loop = b.loop({});
  Builder body = b.inside(loop);
  Value isOver = body.withConstant(SLt, body.emit(Xor, {body.load(kWord, counter, relaxed), before}), 0);
  static_assert(device::Log::kFailureAt == 0);
  if (log) isOver = body.emit(Or, {isOver, body.withConstant(Ne, body.load(kWord, log, relaxed), 0)});
  const OpId test = body.ifElse(isOver);
  body.inside(test, 0).breakFrom(loop);
  body.inside(test, 1).breakFrom(test);
  body.continueWith(loop);
  b.access(Fence, {}, {.order = Order::Sequential});
}

}  // namespace

void expandMatches(Kernel& kernel) {
  expandOps(kernel, [&](Builder& b, const Op& op) {
    if (op.opcode != MatchAny) return Value{};
    const Value mask = op.operands[0], own = op.operands[1];
    const OpId loop = b.loop({b.emit(Ballot, {mask, b.constant(ir::Type::I1, 1)}), b.constant(kWord, 0)}, {{kWord}});
    const Value unmatched = kernel[loop].regions[0].parameters[0], earlier = kernel[loop].regions[0].parameters[1];
    Builder body = b.inside(loop);
    const Value other =
        body.emit(ShuffleIndex, {mask, own, body.emit(TrailingZeros, {unmatched}), body.constant(kWord, kWarpSize)});
    const Value isSame = body.emit(Eq, {own, other});
    const Value peers = body.emit(Ballot, {mask, isSame});
    const Value answer = body.emit(Select, {isSame, peers, earlier});
    const Value rest = body.emit(Xor, {unmatched, peers});
    const OpId test = body.ifElse(body.withConstant(Eq, rest, 0));
    body.inside(test, 0).breakFrom(loop, {answer});
    body.inside(test, 1).breakFrom(test);
    body.continueWith(loop, {rest, answer});
    return kernel[loop].result();
  });
}

void renumberBarriers(const ir::Program& program, Kernel& kernel, const Architecture& architecture,
                      std::optional<Dim3> block) {
  if (!anyOp(kernel, kernel.body, [](const Op& op) { return isNamedBarrier(op.opcode); })) return;
  const analysis::Ranges ranges(kernel, block);
  // Barrier 0 is also the whole block's.
  uint64_t firstFree = 1, beyond = 0;
  walk(kernel, kernel.body, [&](OpId id) {
    if (!isNamedBarrier(kernel[id].opcode)) return;
    const auto [low, high, zeros] = ranges.of(kernel[id].operands[0]);
    if (low < kHardwareBarriers) firstFree = std::max(firstFree, high + 1);
    if (low >= kHardwareBarriers)
      beyond |= high >= kNamedBarriers ? UINT64_MAX : (uint64_t{2} << high) - (uint64_t{1} << low);
  });
  insertBefore(kernel, isNamedBarrier, [&](Builder& b, Op& op) {
    Value& number = op.operands[0];
    const auto [low, high, zeros] = ranges.of(number);
    if (high < kHardwareBarriers) return;
    if (low < kHardwareBarriers) {
      number = b.withConstant(And, number, kNamedBarriers - 1);
      return simt::when(b, b.emit(ULe, {b.constant(kWord, kHardwareBarriers), number}),
                        [](Builder& in) { in.emit(Trap, {in.constant(ir::Type::Ptr, 0)}); });
    }
    if (firstFree + std::popcount(beyond) > kHardwareBarriers) {
      device::lacks(architecture.name, block ? "more than 16 barriers" : "a known block size, or more than 16 barriers",
                    program, op.location);
    }
    number = b.withConstant(Add, number, firstFree + std::popcount(beyond & ((uint64_t{1} << low) - 1)) - low);
  });
}

bool expandGridBarriers(ir::Program& program, Value log) {
  Kernel& kernel = program.kernels[0];
  const auto isGridBarrier = [](Opcode opcode) { return opcode == GridBarrier; };
  if (!anyOp(kernel, kernel.body, [&](const Op& op) { return isGridBarrier(op.opcode); })) return false;
  program.globals.push_back({.name = "arrivals", .size = 4, .alignment = 4});
  const uint32_t elected = kernel.addVariable({.name = "elected", .size = 4, .alignment = 4, .elementSize = 4});
  insertBefore(kernel, isGridBarrier, [&](Builder& b, Op& op) {
    // Any thread may have exited, so the one that speaks for the block is whichever wrote its index last.
    const ir::Access access{.alignment = 4, .order = Order::Relaxed, .scope = Scope::Block};
    const Value own = linearIndex(b, ThreadId, BlockDim), slot = b.leaf(Address, elected);
    b.access(Store, {slot, own}, access);
    b.emit(Barrier);
    simt::when(b, b.emit(Eq, {b.load(kWord, slot, access), own}),
               [&](Builder& in) { arriveAndWait(in, in.leaf(GlobalAddress, program.globals.size() - 1), log); });
    op.opcode = Barrier;
  });
  return true;
}

}  // namespace rewarp::nvptx
