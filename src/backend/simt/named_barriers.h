#pragma once

#include "backend/simt/slot.h"

namespace rewarp::simt {

/// The named barriers of a resumable kernel. Each is a word of the block's memory, which holds how often it has
/// completed and how many warps have arrived since.
class NamedBarriers {
 public:
  explicit NamedBarriers(ir::Kernel& kernel);

  void initialize(ir::Builder& b) const;
  /// Notes which barrier the thread is at.
  void enter(ir::Builder& b, const ir::Op& op) const;
  /// Whether every lane that `isLive` is `isEntering` the same barrier as this one. The whole warp must run this.
  ir::Value warpHasArrived(ir::Builder& b, ir::Value isEntering, ir::Value isLive) const;
  /// Counts the warp, whose live lanes must all run this.
  void count(ir::Builder& b) const;
  /// For a thread that has been counted: whether it may go on.
  ir::Value isReleased(ir::Builder& b) const;
  /// Completes the barrier that has counted the thread, however few have arrived.
  void abandon(ir::Builder& b) const;

 private:
  ir::Value address(ir::Builder& b, ir::Value number) const;
  ir::Value addArrival(ir::Builder& b) const;

  uint32_t words_;
  Slot number_;
  Slot expected_;  ///< In warps.
  Slot waits_;
  Slot turn_;  ///< The word when the barrier had completed as often as at the thread's arrival, and had no arrivals.
};

}  // namespace rewarp::simt
