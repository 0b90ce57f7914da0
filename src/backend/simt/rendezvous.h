#pragma once

#include <optional>

#include "backend/simt/named_barriers.h"
#include "backend/simt/slot.h"
#include "ir/builder.h"

namespace rewarp::simt {

/// What a suspended thread waits for. From AtBarrier on, it needs other warps or nothing at all.
enum class Status : uint8_t { Ready, Polling, AtWarpOp, AtBarrier, AtGridBarrier, AtNamedBarrier, Counted, Done };

/// How the threads of a resumable kernel meet. A thread leaves its part of a barrier or warp op here and suspends.
/// Between rounds, when all threads are together, the ops whose members have all arrived are carried out.
class Rendezvous {
 public:
  /// `kernel` still has its own barriers.
  explicit Rendezvous(ir::Kernel& kernel);

  void start(ir::Builder& b) const;
  void setStatus(ir::Builder& b, Status status) const;
  ir::Value hasStatus(ir::Builder& b, Status status) const;

  /// `point` is the op's place in program order.
  void arrive(ir::Builder& b, const ir::Op& op, uint32_t point);
  /// The op's result, once the thread runs again.
  ir::Value depart(ir::Builder& b, const ir::Op& op) const;

  /// Makes ready the threads whose wait is over, and leaves the loop `rounds` when all are done.
  void settle(ir::Builder& b, ir::OpId rounds, bool anyPolls) const;

 private:
  ir::Value isBefore(ir::Builder& b, Status status) const;
  ir::Value isHindmost(ir::Builder& b, ir::Value isWaiting) const;
  void settleWarpOps(ir::Builder& b) const;
  void settleNamedBarriers(ir::Builder& b, const NamedBarriers& named) const;
  void completeBarrier(ir::Builder& b, ir::OpId rounds) const;

  Slot status_;
  Slot meeting_;  ///< The mask, and above it the opcode.
  Slot point_;
  Slot offered_;
  Slot source_;
  Slot received_;
  Slot lanes_;  ///< The answer of a vote or a match.
  std::optional<NamedBarriers> named_;
  uint32_t lastWarpOp_ = 0;  ///< Its point.
  bool hasGridBarriers_ = false;
  bool hasMatches_ = false;
};

}  // namespace rewarp::simt
