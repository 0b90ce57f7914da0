#include "backend/cpu/lower/rendezvous.h"

#include "backend/cpu/lower/shuffle_source.h"

namespace rewarp::cpu {
namespace {

using ir::Opcode;
using ir::Type;
using ir::Value;

constexpr auto kLocal = ir::Variable::Space::Local;
/// In place of a source lane, these say which set of lanes the op wants.
constexpr uint32_t kWantsVotes = 32;
constexpr uint32_t kWantsMatches = 64;

Value toWord(ir::Builder& b, Value value) {
  const Type type = b.kernel().typeOf(value);
  if (!ir::isInteger(type)) value = b.emit(Opcode::Bitcast, ir::integerLike(type), {value});
  return ir::bitWidth(type) == 64 ? value : b.emit(Opcode::ZExt, Type::I64, {value});
}

Value fromWord(ir::Builder& b, Value word, Type type) {
  if (ir::bitWidth(type) != 64) word = b.emit(Opcode::Trunc, ir::integerLike(type), {word});
  return ir::isInteger(type) ? word : b.emit(Opcode::Bitcast, type, {word});
}

Value isZero(ir::Builder& b, Value value) { return b.withConstant(Opcode::Eq, value, 0); }

}  // namespace

Rendezvous::Rendezvous(ir::Kernel& kernel)
    : status_(kernel, Type::I32, kLocal),
      members_(kernel, Type::I32, kLocal),
      offered_(kernel, Type::I64, kLocal),
      source_(kernel, Type::I32, kLocal),
      received_(kernel, Type::I64, kLocal),
      lanes_(kernel, Type::I32, kLocal) {}

void Rendezvous::setStatus(ir::Builder& b, Status status) const {
  status_.store(b, b.constant(Type::I32, static_cast<uint64_t>(status)));
}

Value Rendezvous::hasStatus(ir::Builder& b, Status status) const {
  return b.withConstant(Opcode::Eq, status_.load(b), static_cast<uint64_t>(status));
}

void Rendezvous::arrive(ir::Builder& b, const ir::Op& op) {
  if (op.has(ir::BlockWide)) {
    setStatus(b, Status::AtBarrier);
    lanes_.store(b, op.operands.empty() ? b.constant(Type::I32, 0) : b.emit(Opcode::ZExt, Type::I32, op.operands));
    return;
  }
  hasWarpOps_ = true;
  hasMatches_ |= op.opcode == Opcode::MatchAny;
  setStatus(b, Status::AtWarpOp);
  members_.store(b, op.operands[0]);
  if (op.opcode != Opcode::SyncWarp) offered_.store(b, toWord(b, op.operands[1]));
  source_.store(b, ir::isShuffle(op.opcode)
                       ? emitShuffleSource(b, op)
                       : b.constant(Type::I32, op.opcode == Opcode::MatchAny ? kWantsMatches : kWantsVotes));
}

Value Rendezvous::depart(ir::Builder& b, const ir::Op& op) const {
  return ir::isShuffle(op.opcode) ? fromWord(b, received_.load(b), b.kernel().typeOf(op.result())) : lanes_.load(b);
}

void Rendezvous::settleWarpOps(ir::Builder& b) const {
  const Value all = b.constant(Type::I32, ~0U);
  const auto ballot = [&](Value vote) { return b.emit(Opcode::Ballot, {all, vote}); };
  const Value waiting = hasStatus(b, Status::AtWarpOp);
  const Value members = members_.load(b);
  const Value arrived = b.emit(Opcode::And, {ballot(waiting), b.emit(Opcode::MatchAny, {all, members})});
  // A member that is at a barrier will never come, and a GPU goes on without it.
  const Value coming = ballot(b.withConstant(Opcode::ULt, status_.load(b), static_cast<uint64_t>(Status::AtBarrier)));
  const Value missing =
      b.emit(Opcode::And, {b.emit(Opcode::And, {members, coming}), b.emit(Opcode::Xor, {arrived, all})});

  const Value offered = offered_.load(b);
  const Value source = source_.load(b);
  const Value received = b.emit(Opcode::ShuffleIndex, {all, offered, source, b.constant(Type::I32, 32)});
  Value lanes = ballot(b.logicalNot(isZero(b, offered)));
  if (hasMatches_) {
    lanes = b.emit(Opcode::Select, {b.withConstant(Opcode::Eq, source, kWantsMatches),
                                    b.emit(Opcode::MatchAny, {all, offered}), lanes});
  }

  const ir::OpId release = b.ifElse(b.emit(Opcode::And, {waiting, isZero(b, missing)}));
  ir::Builder then = b.inside(release, 0);
  received_.store(then, received);
  lanes_.store(then, then.emit(Opcode::And, {lanes, then.emit(Opcode::And, {members, arrived})}));
  setStatus(then, Status::Ready);
  then.breakFrom(release);
  b.inside(release, 1).breakFrom(release);
}

void Rendezvous::settle(ir::Builder& b, bool anyPolls) const {
  if (hasWarpOps_) settleWarpOps(b);
  const Value busy = b.withConstant(Opcode::ULt, status_.load(b), static_cast<uint64_t>(Status::AtBarrier));
  const ir::OpId quiet = b.ifElse(isZero(b, b.emit(Opcode::BarrierCount, {busy})));

  ir::Builder all = b.inside(quiet, 0);
  const Value waiting = hasStatus(all, Status::AtBarrier);
  const ir::OpId over = all.ifElse(isZero(all, all.emit(Opcode::BarrierCount, {waiting})));
  all.inside(over, 0).emit(Opcode::Exit);
  all.inside(over, 1).breakFrom(over);
  const Value vote = all.emit(Opcode::And, {waiting, all.logicalNot(isZero(all, lanes_.load(all)))});
  lanes_.store(all, all.emit(Opcode::BarrierCount, {vote}));
  const Value ready = all.constant(Type::I32, static_cast<uint64_t>(Status::Ready));
  status_.store(all, all.emit(Opcode::Select, {waiting, ready, status_.load(all)}));
  all.breakFrom(quiet);

  ir::Builder some = b.inside(quiet, 1);
  if (anyPolls) {
    const ir::OpId nonePoll =
        some.ifElse(isZero(some, some.emit(Opcode::BarrierCount, {hasStatus(some, Status::Polling)})));
    some.inside(nonePoll, 1).emit(Opcode::Backoff);
    for (const size_t arm : {0, 1}) some.inside(nonePoll, arm).breakFrom(nonePoll);
  }
  some.breakFrom(quiet);
}

}  // namespace rewarp::cpu
