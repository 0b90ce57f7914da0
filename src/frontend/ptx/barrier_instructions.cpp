#include "frontend/ptx/semantics.h"

namespace rewarp::ptx {
namespace {

using ir::Opcode;
using ir::Order;

/// One that every thread of the block joins needs no number.
void barrier(Instruction& in) {
  in.take("cta");
  in.take("aligned");
  const bool waits = in.require({"arrive", "sync"}) == 1;
  const Value first = in.read(0, kU32);
  if (waits && in.take("warp")) return in.code.effect(Opcode::SyncWarp, {first});
  if (waits && in.operandCount() == 1) return in.code.effect(Opcode::Barrier);
  in.code.effect(waits ? Opcode::NamedBarrier : Opcode::NamedArrive, {first, in.read(1, kU32)});
}

void barrierOrReduction(Instruction& in) {
  if (!in.take("red")) return barrier(in);
  in.take("cta");
  in.take("aligned");
  if (in.operandCount() > 3) syntax::unsupported(in.operand(2).position, "`bar.red` with a count of threads");
  in.read(1, kU32);
  const Value vote = in.read(2, kPredicate);
  const auto count = [&](Value predicate) { return in.code.op(Opcode::BarrierCount, kU32, {predicate}); };
  if (in.type({kU32, kPredicate}) == kU32 && in.take("popc")) return in.write(0, count(vote));
  in.write(0, in.require({"and", "or"}) == 0 ? count(!vote) == 0 : count(vote) != 0);
}

/// An mbarrier's 64 bits: the arrivals that the phase still needs, those that each phase needs, and the phase's parity.
constexpr unsigned kExpectedShift = 32;
constexpr unsigned kPhaseShift = 63;
constexpr uint64_t kCountMask = (1 << 20) - 1;

Value mbarrierAddress(Instruction& in, size_t index) {
  in.type({kU64});
  return in.address(index, in.space());
}

/// Gives the state before. The last to arrive starts the next phase, and nobody may arrive in that before seeing so.
Value arrive(Code& code, Value address, Value count, bool drops) {
  const ir::Access access{.order = Order::AcquireRelease, .scope = ir::Scope::Block};
  const Value change = drops ? count | count << kExpectedShift : count;
  const Value state = code.atomic(Opcode::AtomicAdd, address, {-change}, access);
  code.when((state & kCountMask) == Term(count), [&] {
    const Value expected = (state - change) >> kExpectedShift & kCountMask;
    code.atomic(Opcode::AtomicAdd, address, {expected | uint64_t{1} << kPhaseShift}, access);
  });
  return state;
}

void testPhase(Instruction& in) {
  const ir::Access access = takeOrdering(in, {.order = Order::Acquire, .scope = ir::Scope::Block});
  if (access.order > Order::Acquire) in.refuse();
  const Value phase = in.take("parity") ? in.read(2, kU32) & 1 : in.read(2, kU64) >> kPhaseShift;
  // How long to wait is a hint.
  if (in.operandCount() > 3) in.read(3, kU32);
  const Value current = in.code.load(kU64, mbarrierAddress(in, 1), access) >> kPhaseShift;
  in.write(0, current != Term(phase));
}

void mbarrier(Instruction& in) {
  if (in.choose({"test_wait", "try_wait"})) return testPhase(in);
  if (in.take("inval")) return void(mbarrierAddress(in, 0));
  if (in.take("pending_count")) return in.write(0, (in.read(1, in.type({kU64})) & kCountMask).to(kU32));
  if (in.take("init")) {
    const Value count = in.read(1, kU32).to(kU64);
    return in.code.store(mbarrierAddress(in, 0), count | count << kExpectedShift);
  }
  const bool drops = in.require({"arrive", "arrive_drop"}) == 1;
  in.take("noComplete");
  takeOrdering(in, {});
  const Value count = in.operandCount() > 2 ? in.read(2, kU32) : in.code.word(1);
  in.write(0, arrive(in.code, mbarrierAddress(in, 1), count.to(kU64), drops));
}

void trap(Instruction& in) { in.code.effect(Opcode::Trap, {in.code.constant(kPointer, 0)}); }

constexpr Semantics kTable[] = {{"bar", barrierOrReduction},
                                {"barrier", barrierOrReduction},
                                {"mbarrier", mbarrier},
                                {"trap", trap},
                                {"brkpt", trap},
                                // A sleep may take no time.
                                {"nanosleep", [](Instruction& in) { in.read(0, in.type({kU32})); }}};

}  // namespace

/// The copies are complete. Without .noinc the instruction also adds the arrival that it makes, and so changes nothing.
void arriveAfterCopies(Instruction& in) {
  in.require({"arrive"});
  const Value address = mbarrierAddress(in, 0);
  if (in.take("noinc")) arrive(in.code, address, in.code.constant(kU64, 1), false);
}

SemanticsTable barrierInstructions() { return kTable; }

}  // namespace rewarp::ptx
