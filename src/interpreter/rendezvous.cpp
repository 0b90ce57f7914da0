#include "interpreter/rendezvous.h"

#include <algorithm>

namespace rewarp::interpreter {
namespace {

/// The lanes of a warp, by state.
class Census {
 public:
  explicit Census(Warp warp) {
    for (const Thread& thread : warp) lanes_[static_cast<size_t>(thread.state)] |= laneBit(thread.lane());
  }

  Lanes operator[](State state) const { return lanes_[static_cast<size_t>(state)]; }

 private:
  std::array<Lanes, static_cast<size_t>(State::Exited) + 1> lanes_{};
};

void resume(Thread& thread) {
  thread.state = State::Ready;
  ++thread.site;
}

void completeNamedBarrier(Block& block, uint32_t barrier) {
  uint32_t warps = 0;
  for (Thread& thread : block.threads) {
    if (thread.state != State::Counted || thread.barrier != barrier) continue;
    warps |= 1U << thread.warp();
    resume(thread);
  }
  block.arrivals[barrier] = 0;
  block.ordering.release(barrier, warps);
}

bool isAtNamedBarrier(const Thread& thread) {
  return thread.state == State::AtNamedBarrier || thread.state == State::Counted;
}

}  // namespace

bool Rendezvous::releaseWarp(Block& block, Warp warp) {
  const Census lanes(warp);
  if (releaseExchanges(block, warp, lanes[State::AtExchange], lanes[State::Exited])) return true;
  if (lanes[State::AtNamedBarrier] == ~lanes[State::Exited]) return countWarp(block, warp, ~lanes[State::Exited]);
  if (lanes[State::Converging] == 0 || lanes[State::Preempted] != 0) return false;

  const Lanes next = hindmost(block, warp, lanes[State::Converging]);
  // Lock step makes way for the holder of a lock, as a GPU does. An active mask waits for every lane.
  const bool wantsMask = run_.code[warp[firstLane(next)].site].action == Action::ActiveMask;
  if (wantsMask && lanes[State::Polling] != 0) return false;
  releaseConverged(block, warp, next);
  return true;
}

bool Rendezvous::releaseExchanges(Block& block, Warp warp, Lanes waiting, Lanes exited) {
  bool released = false;
  while (waiting != 0) {
    const Lanes group = sameExchange(warp, waiting);
    waiting &= ~group;
    if ((warp[firstLane(group)].mask & ~exited & ~group) != 0) continue;
    complete(block, warp, group);
    released = true;
  }
  return released;
}

// Since Volta, lanes meet if they wait at the same kind of op with the same mask, wherever in the code that is.
Lanes Rendezvous::sameExchange(Warp warp, Lanes waiting) const {
  const Thread& first = warp[firstLane(waiting)];
  const Instruction& op = run_.code[first.site];
  Lanes group = 0;
  forEachLane(waiting, [&](uint32_t lane) {
    const Instruction& other = run_.code[warp[lane].site];
    if (warp[lane].mask == first.mask && other.opcode == op.opcode && sizeOf(other.type) == sizeOf(op.type)) {
      group |= laneBit(lane);
    }
  });
  return group;
}

Lanes Rendezvous::hindmost(const Block& block, Warp warp, Lanes converging) const {
  Lanes group = laneBit(firstLane(converging));
  forEachLane(converging, [&](uint32_t lane) {
    const auto order = compareProgress(run_.code, block, warp[lane], warp[firstLane(group)]);
    if (std::is_lt(order)) group = 0;
    if (std::is_lteq(order)) group |= laneBit(lane);
  });
  return group;
}

void Rendezvous::releaseConverged(Block& block, Warp warp, Lanes lanes) {
  if (run_.code[warp[firstLane(lanes)].site].action == Action::ActiveMask) {
    executor_.completeWarpOp(block, warp, lanes);
    forEachLane(lanes, [&](uint32_t lane) { resume(warp[lane]); });
    return;
  }
  forEachLane(lanes, [&](uint32_t lane) {
    warp[lane].state = State::Ready;
    warp[lane].hasConverged = true;
  });
}

void Rendezvous::complete(Block& block, Warp warp, Lanes lanes) {
  const Thread& first = warp[firstLane(lanes)];
  const Lanes arrived = lanes == first.mask ? lanes : lanes | (first.mask & Census(warp)[State::Exited]);
  block.ordering.meet(first.warp(), arrived, has(run_.code[first.site].opcode, ir::Orders));
  executor_.completeWarpOp(block, warp, lanes);
  forEachLane(lanes, [&](uint32_t lane) { resume(warp[lane]); });
}

bool Rendezvous::countWarp(Block& block, Warp warp, Lanes live) {
  if (live == 0) return false;
  const Thread& first = warp[firstLane(live)];
  const auto isElsewhere = [&](const Thread& lane) {
    return lane.state != State::Exited && lane.barrier != first.barrier;
  };
  if (std::ranges::any_of(warp, isElsewhere)) return false;

  block.ordering.arrive(first.warp(), first.barrier);
  forEachLane(live, [&](uint32_t lane) {
    warp[lane].state = State::Counted;
    if (run_.code[warp[lane].site].opcode == ir::Opcode::NamedArrive) resume(warp[lane]);
  });
  block.arrivals[first.barrier] += kWarpSize;
  if (block.arrivals[first.barrier] >= first.expected) completeNamedBarrier(block, first.barrier);
  return Census(warp)[State::Ready] != 0;
}

bool Rendezvous::releaseBlock(Block& block) {
  if (std::ranges::find(block.threads, State::Ready, &Thread::state) != block.threads.end()) return true;
  const auto canMove = [](const Thread& thread) {
    return thread.state == State::Preempted || thread.state == State::Polling;
  };
  if (block.liveThreads == 0 || std::ranges::any_of(block.threads, canMove)) return false;
  const auto stuck = std::ranges::find(block.threads, State::AtExchange, &Thread::state);
  if (stuck == block.threads.end()) {
    std::ranges::any_of(block.threads, isAtNamedBarrier) ? abandonNamedBarriers(block) : checkSameBarrier(block);
    block.waitsForGrid = std::ranges::any_of(block.threads, [&](const Thread& thread) {
      return thread.state == State::AtBarrier && run_.code[thread.site].opcode == ir::Opcode::GridBarrier;
    });
    if (!block.waitsForGrid) passBarrier(block);
    return !block.waitsForGrid;
  }
  const Warp warp = block.warp(stuck->warp());
  const Census lanes(warp);
  const Lanes group = sameExchange(warp, lanes[State::AtExchange]);
  const Thread& absent = warp[firstLane(stuck->mask & ~lanes[State::Exited] & ~group)];
  run_.faults.report(Fault::InvalidWarpMask, stuck->site,
                     [&] { return run_.wording.absentMember({block, *stuck, run_.code[stuck->site]}, absent); });
  // Those that are behind go on alone, which lets them catch up with the others.
  complete(block, warp, hindmost(block, warp, lanes[State::AtExchange]));
  return true;
}

/// No thread can move, so they all meet as at one plain barrier. That is right if only exited warps held theirs up.
void Rendezvous::abandonNamedBarriers(Block& block) {
  Thread& first = *std::ranges::find_if(block.threads, isAtNamedBarrier);
  const auto other = std::ranges::find_if(block.threads, [&](const Thread& thread) {
    return thread.state != State::Exited && (!isAtNamedBarrier(thread) || thread.barrier != first.barrier);
  });
  const Step step{block, first, run_.code[first.site]};
  if (other != block.threads.end()) {
    run_.faults.report(Fault::DivergentBarrier, first.site,
                       [&] { return run_.wording.divergentBarrier(step, *other); });
  } else if (first.expected > block.threads.size()) {
    run_.faults.report(Fault::DivergentBarrier, first.site, [&] { return run_.wording.oversizedBarrier(step); });
  }
  for (Thread& thread : block.threads) {
    if (thread.state == State::Counted) block.arrivals[thread.barrier] = 0;
    if (isAtNamedBarrier(thread)) thread.state = State::AtBarrier;
  }
}

void Rendezvous::passGridBarrier(Block& block, uint32_t time) {
  passBarrier(block);
  block.ordering.gridBarrier(time);
  block.waitsForGrid = false;
}

void Rendezvous::passBarrier(Block& block) {
  block.ordering.barrier();
  executor_.completeBarrier(block);
  for (Thread& thread : block.threads) {
    if (thread.state == State::AtBarrier) resume(thread);
  }
}

void Rendezvous::checkSameBarrier(Block& block) {
  Thread& first = *std::ranges::find(block.threads, State::AtBarrier, &Thread::state);
  for (const Thread& thread : block.threads) {
    if (thread.state != State::AtBarrier || std::is_eq(compareProgress(run_.code, block, first, thread))) continue;
    const auto describe = [&] { return run_.wording.divergentBarrier({block, first, run_.code[first.site]}, thread); };
    // Iterations are a property of how the front end nested the loops, and a GPU knows nothing of them.
    if (thread.site == first.site) {
      run_.faults.warn(Fault::DivergentBarrier, first.site, describe);
    } else {
      run_.faults.report(Fault::DivergentBarrier, first.site, describe);
    }
  }
}

bool Rendezvous::abandonConvergence(Block& block) {
  bool released = false;
  for (uint32_t number = 0; number < block.warpCount(); ++number) {
    const Warp warp = block.warp(number);
    while (const Lanes converging = Census(warp)[State::Converging]) {
      releaseConverged(block, warp, hindmost(block, warp, converging));
      released = true;
    }
  }
  return released;
}

}  // namespace rewarp::interpreter
