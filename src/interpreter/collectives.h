#pragma once

#include "interpreter/registers.h"

namespace rewarp::interpreter {

/// Computes the results of ops that several threads run together, once they have all arrived.
template <ValueDomain Domain>
class Collectives {
 public:
  Collectives(Run& run, Domain& domain, Registers<Domain>& registers)
      : run_(run), domain_(domain), registers_(registers) {}

  void completeWarpOp(Block& block, Warp warp, Lanes lanes) {
    const auto give = [&](const auto& resultFor) {
      forEachLane(lanes, [&](uint32_t lane) { result(block, warp[lane]) = resultFor(warp[lane]); });
    };
    switch (run_.code[warp[firstLane(lanes)].site].opcode) {
      case ir::Opcode::SyncWarp: return;
      case ir::Opcode::ActiveMask: return give([&](Thread&) { return word(lanes, {}); });
      case ir::Opcode::Ballot: return give([votes = ballot(block, warp, lanes)](Thread&) { return votes; });
      case ir::Opcode::MatchAny: return give([&](Thread& thread) { return match(block, warp, lanes, thread); });
      default: return give([&](Thread& thread) { return shuffle(block, warp, lanes, thread); });
    }
  }

  void completeBarrier(Block& block) {
    const auto counts = [&](const Thread& thread) {
      return thread.state == State::AtBarrier && run_.code[thread.site].opcode == ir::Opcode::BarrierCount;
    };
    uint32_t count = 0;
    Shadow shadow;
    for (const Thread& thread : block.threads) {
      if (!counts(thread)) continue;
      const Value vote = offered(block, thread, 0);
      count += registers_.bits(vote);
      shadow.absorb(vote.shadow);
    }
    if (shadow.undefined != 0) shadow.undefined = allOnes(ir::Type::I32);
    for (const Thread& thread : block.threads) {
      if (counts(thread)) result(block, thread) = word(count, shadow);
    }
  }

 private:
  using Value = Register<Domain>;

  Value word(uint32_t bits, const Shadow& shadow) { return {domain_.constant(ir::Type::I32, bits), shadow}; }

  Value& result(const Block& block, const Thread& thread) {
    return registers_.of(block, thread)[run_.code[thread.site].result];
  }

  /// An operand as other threads get it: it also depends on whatever brought its thread here.
  Value offered(const Block& block, const Thread& thread, size_t position) {
    Value operand = registers_.of(block, thread)[run_.code[thread.site].operands[position]];
    operand.shadow.taint |= thread.control;
    return operand;
  }

  Value ballot(const Block& block, Warp warp, Lanes lanes) {
    Lanes votes = 0;
    Shadow shadow;
    forEachLane(lanes, [&](uint32_t lane) {
      Value vote = offered(block, warp[lane], 1);
      votes |= registers_.bits(vote) << lane;
      vote.shadow.undefined <<= lane;
      shadow.absorb(vote.shadow);
    });
    return word(votes, shadow);
  }

  Value match(const Block& block, Warp warp, Lanes lanes, const Thread& thread) {
    const Value own = offered(block, thread, 1);
    Lanes equal = 0;
    Shadow shadow;
    forEachLane(lanes, [&](uint32_t lane) {
      Value other = offered(block, warp[lane], 1);
      if (registers_.bits(other) == registers_.bits(own)) equal |= laneBit(lane);
      other.shadow.absorb(own.shadow);
      if (other.shadow.undefined != 0) other.shadow.undefined = laneBit(lane);
      shadow.absorb(other.shadow);
    });
    return word(equal, shadow);
  }

  Value shuffle(Block& block, Warp warp, Lanes lanes, Thread& thread) {
    const Instruction& op = run_.code[thread.site];
    const Value distance = offered(block, thread, 2);
    const Value width = offered(block, thread, 3);
    const uint32_t source =
        ir::shuffleSource(op.opcode, thread.lane(), registers_.bits(distance), registers_.bits(width));
    Value value = contains(lanes, source)
                      ? offered(block, warp[source], 1)
                      : Value{domain_.constant(op.type, 0),
                              {allOnes(op.type), run_.origins.add({block, thread, op}, nullptr, source)}};
    Shadow choice = distance.shadow;
    choice.absorb(width.shadow);
    value.shadow.absorb({choice.undefined != 0 ? allOnes(op.type) : 0, choice.origin, 0, decisive(choice.taint)});
    return value;
  }

  Run& run_;
  Domain& domain_;
  Registers<Domain>& registers_;
};

}  // namespace rewarp::interpreter
