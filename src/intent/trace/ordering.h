#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <vector>

#include "ir/warp.h"

namespace rewarp::intent {

/// A thread's linear index in its block.
using Lane = uint16_t;

/// The threads whose accesses to a cell may not yet be ordered before the next. It over-approximates.
struct Accessors {
  static constexpr uint16_t kManyWarps = UINT16_MAX;

  uint32_t time = 0;
  uint32_t lanes = 0;
  uint16_t warp = 0;
};

/// Which accesses of a block's threads its barriers and warp syncs order. It under-approximates.
class Ordering {
 public:
  explicit Ordering(size_t threads) : synced_(threads) {}

  void barrier() { barrier_ = ++now_; }
  void beginWarpSync() { ++now_; }
  void syncWarp(Lane lane, uint32_t members) {
    for (; members != 0; members &= members - 1) synced_[lane][std::countr_zero(members)] = now_;
  }

  bool precedesBarrier(const Accessors& earlier) const { return earlier.time < barrier_; }

  bool orders(const Accessors& earlier, Lane lane) const {
    if (precedesBarrier(earlier)) return true;
    if (earlier.warp != lane / ir::kWarpSize) return false;
    for (uint32_t others = earlier.lanes & ~bitOf(lane); others != 0; others &= others - 1) {
      if (earlier.time >= synced_[lane][std::countr_zero(others)]) return false;
    }
    return true;
  }

  void add(Accessors& accessors, Lane lane) const {
    const auto warp = static_cast<uint16_t>(lane / ir::kWarpSize);
    if (accessors.time != now_ && orders(accessors, lane)) accessors = {.warp = warp};
    accessors = {now_, accessors.lanes | bitOf(lane), accessors.warp == warp ? warp : Accessors::kManyWarps};
  }

  static uint32_t bitOf(Lane lane) { return uint32_t{1} << lane % ir::kWarpSize; }

 private:
  uint32_t now_ = 1;
  uint32_t barrier_ = 1;
  /// When each thread last met each lane of its warp.
  std::vector<std::array<uint32_t, ir::kWarpSize>> synced_;
};

}  // namespace rewarp::intent
