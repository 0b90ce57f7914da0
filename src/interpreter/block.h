#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <span>
#include <vector>

#include "interpreter/code.h"
#include "interpreter/lanes.h"
#include "interpreter/memory.h"
#include "interpreter/ordering.h"
#include "ir/barriers.h"

namespace rewarp::interpreter {

enum class State : uint8_t {
  Ready,
  Preempted,       ///< It has had its turn in this round.
  Polling,         ///< It has read a flag in a loop, and lets others run before it reads again.
  AtBarrier,       ///< It waits for the block.
  AtNamedBarrier,  ///< It waits for the rest of its warp.
  Counted,         ///< A named barrier has counted its warp, and it waits for others.
  AtExchange,      ///< It waits for the lanes in its mask.
  Converging,      ///< It waits for the lanes that are behind it in the program.
  Exited,
};

struct Thread {
  State state = State::Exited;
  bool hasPolled = false;
  bool hasConverged = false;  ///< In lock step, it may make the access that it stopped at.
  Taint control = 0;          ///< Of the branches that decided that it gets here.
  Site rejoin = 0;            ///< Where those branches cease to matter.
  uint32_t index = 0;         ///< Within the block, x fastest.
  Site site = 0;              ///< The instruction that it runs next, or waits at.
  Lanes mask = 0;
  uint32_t barrier = 0;   ///< The named one that it is at.
  uint32_t expected = 0;  ///< How many threads that is for.
  int32_t fuel = 0;       ///< About how many operations are left of its turn.

  uint32_t lane() const { return index % kWarpSize; }
  uint32_t warp() const { return index / kWarpSize; }
};

using Warp = std::span<Thread, kWarpSize>;

/// A block that has started. Its registers are with the Executor, which alone knows their type.
struct Block {
  uint32_t seat = 0;  ///< Distinct among the blocks that run at once, and small.
  uint64_t index = 0;
  Dim3 position;
  uint32_t liveThreads = 0;
  std::vector<Thread> threads;       ///< Filled up to whole warps with threads that have exited.
  std::vector<uint32_t> iterations;  ///< For each thread, which iteration it is in of each loop around it.
  std::vector<VariableInstance> variables;
  Ordering ordering;
  std::array<uint32_t, ir::kNamedBarriers> arrivals{};  ///< At each, in threads, since it last completed.
  bool waitsForGrid = false;
  /// One of its threads has changed memory with an atomic and used the result, as when it takes a lock.
  bool hasCompeted = false;

  uint32_t warpCount() const { return threads.size() / kWarpSize; }
  Warp warp(uint32_t number) { return Warp(&threads[number * kWarpSize], kWarpSize); }
};

/// A thread at the instruction that it is running or waiting at.
struct Step {
  Block& block;
  Thread& thread;
  const Instruction& instruction;
};

/// Which of two threads is further on, were they to run the structured program together.
std::strong_ordering compareProgress(const Code& code, const Block& block, const Thread& a, const Thread& b);

/// The position of a block in its grid, or of a thread in its block.
Dim3 positionOf(uint64_t index, Dim3 extents);

/// The order in which blocks start.
class BlockSequence {
 public:
  BlockSequence(Dim3 grid, const Options& options);

  uint64_t size() const { return chosen_.empty() ? gridSize_ : chosen_.size(); }
  bool isPartial() const { return size() < gridSize_; }
  /// The linear index of the block that starts after `started` others.
  uint64_t operator[](uint64_t started) const;
  /// Seeded bits for the order of that block's threads.
  uint32_t shuffleFor(uint64_t started) const;

 private:
  uint64_t gridSize_;
  uint64_t seed_;
  std::span<const uint64_t> chosen_;
};

}  // namespace rewarp::interpreter
