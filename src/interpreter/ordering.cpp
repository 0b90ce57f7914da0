#include "interpreter/ordering.h"

#include <algorithm>
#include <utility>

#include "support/rounding.h"

namespace rewarp::interpreter {
namespace {

/// A clock has a key for each thread, one that stands for all the threads of a block, and one for each warp.
constexpr uint32_t kWholeBlock = 1024;
uint64_t keyOf(uint32_t block, uint32_t thread) { return uint64_t{block} * 2 * kWholeBlock + thread; }
uint64_t keyOfWarp(uint32_t block, uint32_t warp) { return keyOf(block, kWholeBlock + 1 + warp); }

}  // namespace

uint32_t Ordering::WarpClock::known(uint32_t lane, uint32_t other) const {
  return pairs_.empty() ? all_ : std::max(all_, pairs_[lane][other]);
}

void Ordering::WarpClock::join(Lanes lanes, uint32_t time) {
  if (lanes == ~Lanes{0}) {
    all_ = time;
    return;
  }
  pairs_.resize(kWarpSize);
  std::array<uint32_t, kWarpSize> joined{};
  forEachLane(lanes, [&](uint32_t lane) {
    for (uint32_t other = 0; other < kWarpSize; ++other) joined[other] = std::max(joined[other], pairs_[lane][other]);
    joined[lane] = time;
  });
  forEachLane(lanes, [&](uint32_t lane) { pairs_[lane] = joined; });
}

void Ordering::Knowledge::join(const Knowledge& other) {
  acquired.join(other.acquired);
  fencedForBlock.join(other.fencedForBlock);
  fencedForDevice.join(other.fencedForDevice);
}

void Ordering::start(uint32_t block, uint32_t threads) {
  *this = {};
  block_ = block;
  warps_.resize(divideUp(threads, kWarpSize));
}

Ordered Ordering::orders(const Event& earlier, bool wasRead, uint32_t thread) const {
  if (earlier.time < lastGridBarrier_) return Ordered::Directly;
  const uint64_t itsWarp = keyOfWarp(earlier.block, earlier.thread / kWarpSize);
  if (earlier.block == block_) {
    if (earlier.thread == thread || earlier.time < lastBarrier_) return Ordered::Directly;
    if (earlier.thread / kWarpSize == thread / kWarpSize) {
      const Warp& warp = warps_[thread / kWarpSize];
      const WarpClock& clock = wasRead ? warp.met : warp.synchronised;
      if (earlier.time < clock.known(thread % kWarpSize, earlier.thread % kWarpSize)) return Ordered::Directly;
    }
    if (earlier.time < warps_[thread / kWarpSize].heard[itsWarp]) return Ordered::Directly;
  }
  if (knowledge_.empty()) return Ordered::No;
  const VectorClock& acquired = knowledge_[thread].acquired;
  const bool known = earlier.time < acquired[keyOf(earlier.block, kWholeBlock)] || earlier.time < acquired[itsWarp] ||
                     earlier.time < acquired[keyOf(earlier.block, earlier.thread)];
  return known ? Ordered::ByFlag : Ordered::No;
}

// Fences are shared too: it is usual for every thread to fence, and for one to signal after a barrier.
void Ordering::barrier() {
  lastBarrier_ = ++now_;
  if (!knowledgeDiffers_) return;
  Knowledge joined;
  for (const Knowledge& knowledge : knowledge_) joined.join(knowledge);
  std::ranges::fill(knowledge_, joined);
  knowledgeDiffers_ = false;
}

void Ordering::gridBarrier(uint32_t time) {
  barrier();
  lastGridBarrier_ = lastBarrier_ = now_ = time;
}

void Ordering::arrive(uint32_t warp, uint32_t barrier) {
  meet(warp, ~Lanes{0}, true);
  Arrivals& arrivals = arrivals_[barrier];
  arrivals.warps.join({keyOfWarp(block_, warp), now_});
  arrivals.warps.join(warps_[warp].heard);
  if (!knowledge_.empty()) arrivals.knowledge.join(knowledge_[warp * kWarpSize]);
}

void Ordering::release(uint32_t barrier, uint32_t waiting) {
  const Arrivals arrivals = std::exchange(arrivals_[barrier], {});
  forEachLane(waiting, [&](uint32_t warp) {
    warps_[warp].heard.join(arrivals.warps);
    if (knowledge_.empty()) return;
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) knowledgeOf(warp * kWarpSize + lane).join(arrivals.knowledge);
  });
}

void Ordering::meet(uint32_t warp, Lanes lanes, bool ordersMemory) {
  warps_[warp].met.join(lanes, ++now_);
  if (ordersMemory) warps_[warp].synchronised.join(lanes, now_);
  if (!knowledgeDiffers_) return;
  Knowledge joined;
  forEachLane(lanes, [&](uint32_t lane) { joined.join(knowledge_[warp * kWarpSize + lane]); });
  forEachLane(lanes, [&](uint32_t lane) { knowledge_[warp * kWarpSize + lane] = joined; });
}

void Ordering::fence(uint32_t thread, ir::Scope scope) {
  VectorClock done(keyOf(block_, thread), ++now_);
  if (lastBarrier_ != 0) done.join({keyOf(block_, kWholeBlock), lastBarrier_});
  const uint32_t warp = thread / kWarpSize;
  done.join(warps_[warp].heard);
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
    const uint32_t time = warps_[warp].synchronised.known(thread % kWarpSize, lane);
    if (time > lastBarrier_) done.join({keyOf(block_, warp * kWarpSize + lane), time});
  }
  Knowledge& knowledge = knowledgeOf(thread);
  knowledge.fencedForBlock.join(done);
  if (scope != ir::Scope::Block) knowledge.fencedForDevice.join(done);
}

// What a thread has acquired was fenced by its author, so it is passed on without another fence.
bool Ordering::signal(uint32_t thread, uint64_t address, Flags* device) {
  if (knowledge_.empty()) return false;
  const Knowledge& knowledge = knowledge_[thread];
  const auto publish = [&](Flags& flags, VectorClock clock) {
    clock.join(knowledge.acquired);
    if (!clock.empty()) flags[address].join(clock);
    return !clock.empty();
  };
  publish(flags_, knowledge.fencedForBlock);
  return device && publish(*device, knowledge.fencedForDevice);
}

// The reader needs no fence of its own: CUDA's guide and samples leave it out.
void Ordering::poll(uint32_t thread, uint64_t address, const Flags* device) {
  const auto acquire = [&](const Flags& flags) {
    if (const auto flag = flags.find(address); flag != flags.end()) knowledgeOf(thread).acquired.join(flag->second);
  };
  if (device) acquire(*device);
  acquire(flags_);
}

Ordering::Knowledge& Ordering::knowledgeOf(uint32_t thread) {
  knowledge_.resize(warps_.size() * kWarpSize);
  knowledgeDiffers_ = true;
  return knowledge_[thread];
}

}  // namespace rewarp::interpreter
