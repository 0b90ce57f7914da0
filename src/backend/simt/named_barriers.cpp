#include "backend/simt/named_barriers.h"

#include "backend/simt/patterns.h"
#include "ir/barriers.h"
#include "ir/warp.h"

namespace rewarp::simt {
namespace {

using ir::Opcode;
using ir::Type;
using ir::Value;

constexpr auto kLocal = ir::Variable::Space::Local;
constexpr ir::Access kWord{.alignment = 4};
/// What a completion adds to a barrier's word. The arrivals are below that.
constexpr uint32_t kTurn = 1 << 16;

Value turnOf(ir::Builder& b, Value word) { return b.withConstant(Opcode::And, word, ~(kTurn - 1)); }

}  // namespace

NamedBarriers::NamedBarriers(ir::Kernel& kernel)
    : words_(
          kernel.addVariable({.name = "barriers", .size = ir::kNamedBarriers * 4, .alignment = 4, .elementSize = 4})),
      number_(kernel, Type::I32, kLocal),
      expected_(kernel, Type::I32, kLocal),
      waits_(kernel, Type::I1, kLocal),
      turn_(kernel, Type::I32, kLocal) {}

Value NamedBarriers::address(ir::Builder& b, Value number) const {
  const Value index = b.emit(Opcode::ZExt, Type::I64, {b.withConstant(Opcode::URem, number, ir::kNamedBarriers)});
  return b.emit(Opcode::PtrAdd, {b.leaf(Opcode::Address, words_), b.withConstant(Opcode::Mul, index, 4)});
}

void NamedBarriers::initialize(ir::Builder& b) const {
  for (uint32_t number = 0; number < ir::kNamedBarriers; ++number) {
    b.access(Opcode::Store, {address(b, b.constant(Type::I32, number)), b.constant(Type::I32, 0)}, kWord);
  }
}

void NamedBarriers::enter(ir::Builder& b, const ir::Op& op) const {
  number_.store(b, b.withConstant(Opcode::URem, op.operands[0], ir::kNamedBarriers));
  const Value roundedUp = b.withConstant(Opcode::Add, op.operands[1], ir::kWarpSize - 1);
  expected_.store(b, b.withConstant(Opcode::UDiv, roundedUp, ir::kWarpSize));
  waits_.store(b, b.constant(Type::I1, op.opcode == Opcode::NamedBarrier ? 1 : 0));
}

Value NamedBarriers::warpHasArrived(ir::Builder& b, Value isEntering, Value isLive) const {
  const Value all = b.constant(Type::I32, ~0U);
  const Value number = b.emit(Opcode::Select, {isEntering, number_.load(b), all});
  const Value peers = b.emit(Opcode::MatchAny, {all, number});
  return b.emit(Opcode::And, {isEntering, b.emit(Opcode::Eq, {peers, b.emit(Opcode::Ballot, {all, isLive})})});
}

void NamedBarriers::count(ir::Builder& b) const {
  const Value live = b.emit(Opcode::ActiveMask);
  const Value leader = b.emit(Opcode::TrailingZeros, {live});
  const Value lane = b.withConstant(Opcode::And, b.leaf(Opcode::ThreadId, 0), ir::kWarpSize - 1);
  const ir::OpId leads = b.ifElse(b.emit(Opcode::Eq, {lane, leader}), {{Type::I32}});
  ir::Builder then = b.inside(leads, 0);
  then.breakFrom(leads, {addArrival(then)});
  ir::Builder other = b.inside(leads, 1);
  other.breakFrom(leads, {other.constant(Type::I32, 0)});
  const Value width = b.constant(Type::I32, ir::kWarpSize);
  turn_.store(b, turnOf(b, b.emit(Opcode::ShuffleIndex, {live, b.kernel()[leads].result(), leader, width})));
}

/// Other warps may be at it too. Returns the word as it was.
Value NamedBarriers::addArrival(ir::Builder& b) const {
  return updateAtomically(
      b, address(b, number_.load(b)), Type::I32,
      {.alignment = 4, .order = ir::Order::Relaxed, .scope = ir::Scope::Block}, [&](ir::Builder& in, Value old) {
        const Value word = in.withConstant(Opcode::Add, old, 1);
        const Value turn = turnOf(in, word);
        const Value isShort = in.emit(Opcode::ULt, {in.emit(Opcode::Sub, {word, turn}), expected_.load(in)});
        return in.emit(Opcode::Select, {isShort, word, in.withConstant(Opcode::Add, turn, kTurn)});
      });
}

Value NamedBarriers::isReleased(ir::Builder& b) const {
  const Value turn = turnOf(b, b.load(Type::I32, address(b, number_.load(b)), kWord));
  return b.emit(Opcode::Or, {b.logicalNot(waits_.load(b)), b.emit(Opcode::Ne, {turn, turn_.load(b)})});
}

void NamedBarriers::abandon(ir::Builder& b) const {
  b.access(Opcode::Store, {address(b, number_.load(b)), b.withConstant(Opcode::Add, turn_.load(b), kTurn)}, kWord);
}

}  // namespace rewarp::simt
