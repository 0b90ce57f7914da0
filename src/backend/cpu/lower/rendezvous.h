#pragma once

#include "backend/cpu/lower/slot.h"
#include "ir/builder.h"

namespace rewarp::cpu {

/// What a suspended thread waits for.
enum class Status : uint8_t { Ready, Polling, AtWarpOp, AtBarrier, Done };

/// How the threads of a resumable kernel meet. A thread leaves its part of a barrier or warp op here and suspends.
/// Between rounds, when all threads are together, the ops whose members have all arrived are carried out.
class Rendezvous {
 public:
  explicit Rendezvous(ir::Kernel& kernel);

  void setStatus(ir::Builder& b, Status status) const;
  ir::Value hasStatus(ir::Builder& b, Status status) const;

  void arrive(ir::Builder& b, const ir::Op& op);
  /// The op's result, once the thread runs again.
  ir::Value depart(ir::Builder& b, const ir::Op& op) const;

  /// Makes ready the threads whose wait is over, and exits when all are done.
  void settle(ir::Builder& b, bool anyPolls) const;

 private:
  void settleWarpOps(ir::Builder& b) const;

  Slot status_;
  Slot members_;
  Slot offered_;
  Slot source_;
  Slot received_;
  Slot lanes_;  ///< The answer of a vote or a match.
  bool hasWarpOps_ = false;
  bool hasMatches_ = false;
};

}  // namespace rewarp::cpu
