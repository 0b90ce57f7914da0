#pragma once

#include <cstdint>

#include "interpreter/run.h"

namespace rewarp::interpreter {

/// What the scheduler needs from the part that holds values.
class Executor {
 public:
  virtual ~Executor() = default;

  /// Gives a block registers.
  virtual void start(const Block& block) = 0;
  /// Runs a thread for as long as it is ready.
  virtual void run(Block& block, Thread& thread) = 0;
  /// Give results to the threads that have met at a warp op or a barrier, and leave their sites and states alone.
  virtual void completeWarpOp(Block& block, Warp warp, Lanes lanes) = 0;
  virtual void completeBarrier(Block& block) = 0;
  /// A hash of a thread's registers.
  virtual uint64_t fingerprint(const Block& block, const Thread& thread) = 0;
};

constexpr uint64_t mixHash(uint64_t hash, uint64_t value) { return std::rotl((hash ^ value) * 0x9e3779b97f4a7c15, 29); }

/// Runs the launch to its end, or until something stops it.
Result schedule(Run& run, Executor& executor);

}  // namespace rewarp::interpreter
