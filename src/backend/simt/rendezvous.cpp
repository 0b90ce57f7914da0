#include "backend/simt/rendezvous.h"

#include <bit>

#include "backend/simt/patterns.h"
#include "backend/simt/shuffle_source.h"
#include "ir/barriers.h"
#include "ir/walk.h"

namespace rewarp::simt {
namespace {

using ir::Opcode;
using ir::Type;
using ir::Value;

constexpr auto kLocal = ir::Variable::Space::Local;
/// In place of a source lane, these say which set of lanes the op wants.
constexpr uint32_t kWantsVotes = 32;
constexpr uint32_t kWantsMatches = 64;

Value isZero(ir::Builder& b, Value value) { return b.withConstant(Opcode::Eq, value, 0); }
Value ballot(ir::Builder& b, Value vote) { return b.emit(Opcode::Ballot, {b.constant(Type::I32, ~0U), vote}); }

Value anyInBlock(ir::Builder& b, Value vote) {
  return b.withConstant(Opcode::Ne, b.emit(Opcode::BarrierCount, {vote}), 0);
}

}  // namespace

Rendezvous::Rendezvous(ir::Kernel& kernel)
    : status_(kernel, Type::I32, kLocal),
      meeting_(kernel, Type::I64, kLocal),
      point_(kernel, Type::I32, kLocal),
      offered_(kernel, Type::I64, kLocal),
      source_(kernel, Type::I32, kLocal),
      received_(kernel, Type::I64, kLocal),
      lanes_(kernel, Type::I32, kLocal) {
  if (ir::anyOp(kernel, kernel.body, [](const ir::Op& op) { return ir::isNamedBarrier(op.opcode); }))
    named_.emplace(kernel);
}

void Rendezvous::start(ir::Builder& b) const {
  setStatus(b, Status::Ready);
  if (named_) named_->initialize(b);
}

void Rendezvous::setStatus(ir::Builder& b, Status status) const {
  status_.store(b, b.constant(Type::I32, static_cast<uint64_t>(status)));
}

Value Rendezvous::hasStatus(ir::Builder& b, Status status) const {
  return b.withConstant(Opcode::Eq, status_.load(b), static_cast<uint64_t>(status));
}

Value Rendezvous::isBefore(ir::Builder& b, Status status) const {
  return b.withConstant(Opcode::ULt, status_.load(b), static_cast<uint64_t>(status));
}

void Rendezvous::arrive(ir::Builder& b, const ir::Op& op, uint32_t point) {
  if (named_ && ir::isNamedBarrier(op.opcode)) {
    named_->enter(b, op);
    return setStatus(b, Status::AtNamedBarrier);
  }
  if (op.opcode == Opcode::GridBarrier) {
    hasGridBarriers_ = true;
    return setStatus(b, Status::AtGridBarrier);
  }
  if (op.has(ir::BlockWide)) {
    setStatus(b, Status::AtBarrier);
    lanes_.store(b, op.operands.empty() ? b.constant(Type::I32, 0) : b.emit(Opcode::ZExt, Type::I32, op.operands));
    return;
  }
  lastWarpOp_ = point;
  hasMatches_ |= op.opcode == Opcode::MatchAny;
  setStatus(b, Status::AtWarpOp);
  point_.store(b, b.constant(Type::I32, point));
  meeting_.store(b, b.withConstant(Opcode::Or, toBits(b, op.operands[0]), static_cast<uint64_t>(op.opcode) << 32));
  if (op.opcode != Opcode::SyncWarp) offered_.store(b, toBits(b, op.operands[1]));
  source_.store(b, ir::isShuffle(op.opcode)
                       ? emitShuffleSource(b, op)
                       : b.constant(Type::I32, op.opcode == Opcode::MatchAny ? kWantsMatches : kWantsVotes));
}

Value Rendezvous::depart(ir::Builder& b, const ir::Op& op) const {
  return ir::isShuffle(op.opcode) ? fromBits(b, received_.load(b), b.kernel().typeOf(op.result())) : lanes_.load(b);
}

/// Whether no waiting lane of the warp is at an earlier point.
Value Rendezvous::isHindmost(ir::Builder& b, Value isWaiting) const {
  const Value point = point_.load(b);
  for (uint32_t bit = std::bit_floor(lastWarpOp_); bit != 0; bit /= 2) {
    const Value isLow = b.emit(Opcode::And, {isWaiting, isZero(b, b.withConstant(Opcode::And, point, bit))});
    isWaiting = b.emit(Opcode::Select, {isZero(b, ballot(b, isLow)), isWaiting, isLow});
  }
  return isWaiting;
}

void Rendezvous::settleWarpOps(ir::Builder& b) const {
  const Value all = b.constant(Type::I32, ~0U);
  const Value waiting = hasStatus(b, Status::AtWarpOp);
  const Value meeting = meeting_.load(b);
  const Value members = b.emit(Opcode::Trunc, Type::I32, {meeting});
  const Value arrived = b.emit(Opcode::And, {ballot(b, waiting), b.emit(Opcode::MatchAny, {all, meeting})});
  // A member that is at a barrier will never come, and a GPU goes on without it.
  const Value coming = b.emit(Opcode::And, {members, ballot(b, isBefore(b, Status::AtBarrier))});
  const Value missing = b.emit(Opcode::And, {coming, b.emit(Opcode::Xor, {arrived, all})});
  const Value complete = b.emit(Opcode::And, {waiting, isZero(b, missing)});

  // Where lanes wait for each other at ops that do not match, those that are behind go on alone.
  const Value moving = ballot(b, b.emit(Opcode::Or, {complete, isBefore(b, Status::AtWarpOp)}));
  const ir::OpId stuck = b.ifElse(isZero(b, moving), {{Type::I1}});
  ir::Builder forced = b.inside(stuck, 0);
  forced.breakFrom(stuck, {isHindmost(forced, waiting)});
  b.inside(stuck, 1).breakFrom(stuck, {complete});

  const Value offered = offered_.load(b);
  const Value source = source_.load(b);
  const Value received = b.emit(Opcode::ShuffleIndex, {all, offered, source, b.constant(Type::I32, 32)});
  Value lanes = ballot(b, b.logicalNot(isZero(b, offered)));
  if (hasMatches_) {
    lanes = b.emit(Opcode::Select, {b.withConstant(Opcode::Eq, source, kWantsMatches),
                                    b.emit(Opcode::MatchAny, {all, offered}), lanes});
  }
  when(b, b.kernel()[stuck].result(), [&](ir::Builder& then) {
    const Value isAbsent = isZero(then, then.withConstant(Opcode::And, then.emit(Opcode::LShr, {arrived, source}), 1));
    received_.store(then, then.emit(Opcode::Select, {isAbsent, then.constant(Type::I64, 0), received}));
    lanes_.store(then, then.emit(Opcode::And, {lanes, then.emit(Opcode::And, {members, arrived})}));
    setStatus(then, Status::Ready);
  });
}

// A warp that completes a barrier is ready at once, so there is another round, in which the earlier warps notice.
void Rendezvous::settleNamedBarriers(ir::Builder& b, const NamedBarriers& named) const {
  const Value arrived = named.warpHasArrived(b, hasStatus(b, Status::AtNamedBarrier), isBefore(b, Status::Done));
  when(b, arrived, [&](ir::Builder& then) {
    named.count(then);
    setStatus(then, Status::Counted);
  });
  when(b, hasStatus(b, Status::Counted), [&](ir::Builder& counted) {
    when(counted, named.isReleased(counted), [&](ir::Builder& then) { setStatus(then, Status::Ready); });
  });
}

/// No thread can move, so whichever barriers they are at count as one.
void Rendezvous::completeBarrier(ir::Builder& b, ir::OpId rounds) const {
  const Value waiting = isBefore(b, Status::Done);
  const ir::OpId over = b.ifElse(b.logicalNot(anyInBlock(b, waiting)));
  b.inside(over, 0).breakFrom(rounds);
  b.inside(over, 1).breakFrom(over);
  if (hasGridBarriers_) {
    when(b, anyInBlock(b, hasStatus(b, Status::AtGridBarrier)),
         [](ir::Builder& then) { then.emit(Opcode::GridBarrier); });
  }
  if (named_) when(b, hasStatus(b, Status::Counted), [&named = *named_](ir::Builder& then) { named.abandon(then); });
  const Value vote = b.emit(Opcode::And, {hasStatus(b, Status::AtBarrier), b.logicalNot(isZero(b, lanes_.load(b)))});
  lanes_.store(b, b.emit(Opcode::BarrierCount, {vote}));
  const Value ready = b.constant(Type::I32, static_cast<uint64_t>(Status::Ready));
  status_.store(b, b.emit(Opcode::Select, {waiting, ready, status_.load(b)}));
}

void Rendezvous::settle(ir::Builder& b, ir::OpId rounds, bool anyPolls) const {
  if (lastWarpOp_ != 0) settleWarpOps(b);
  if (named_) settleNamedBarriers(b, *named_);
  const ir::OpId busy = b.ifElse(anyInBlock(b, isBefore(b, Status::AtBarrier)));
  ir::Builder some = b.inside(busy, 0);
  if (anyPolls) {
    when(some, anyInBlock(some, hasStatus(some, Status::Polling)),
         [](ir::Builder& then) { then.emit(Opcode::Backoff); });
  }
  some.breakFrom(busy);
  ir::Builder none = b.inside(busy, 1);
  completeBarrier(none, rounds);
  none.breakFrom(busy);
}

}  // namespace rewarp::simt
