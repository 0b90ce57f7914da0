#pragma once

#include "interpreter/scheduler.h"

namespace rewarp::interpreter {

/// Decides when threads that wait for each other go on. Each function returns whether it made any thread ready, and
/// expects that none of those that it looks at is ready yet.
class Rendezvous {
 public:
  Rendezvous(Run& run, Executor& executor) : run_(run), executor_(executor) {}

  bool releaseWarp(Block& block, Warp warp);
  /// Completes a barrier, or else reports lanes that wait for members that can never come. At a grid barrier, it sets
  /// Block::waitsForGrid. It also tells whether one warp has made another ready.
  bool releaseBlock(Block& block);
  /// For when every block waits for the grid. `time` is later than the clock of any.
  void passGridBarrier(Block& block, uint32_t time);
  /// Lets lanes go on that wait to converge with others, which in turn seem to be spinning on them.
  bool abandonConvergence(Block& block);

 private:
  bool releaseExchanges(Block& block, Warp warp, Lanes waiting, Lanes exited);
  Lanes sameExchange(Warp warp, Lanes waiting) const;
  Lanes hindmost(const Block& block, Warp warp, Lanes converging) const;
  void releaseConverged(Block& block, Warp warp, Lanes lanes);
  void complete(Block& block, Warp warp, Lanes lanes);
  bool countWarp(Block& block, Warp warp, Lanes live);
  void abandonNamedBarriers(Block& block);
  void passBarrier(Block& block);
  void checkSameBarrier(Block& block);

  Run& run_;
  Executor& executor_;
};

}  // namespace rewarp::interpreter
