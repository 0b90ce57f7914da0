#include "backend/simt/lane_drift.h"

#include <algorithm>
#include <set>
#include <unordered_map>
#include <utility>

#include "backend/simt/member_uniformity.h"
#include "ir/walk.h"

namespace rewarp::simt {
namespace {

using ir::Opcode;
using ir::OpId;

bool isExchange(const ir::Op& op) { return op.has(ir::WarpWide) && op.opcode != Opcode::ActiveMask; }

/// What warp ops meet by: their kind, and their mask if that is a constant.
using Exchange = std::pair<Opcode, std::optional<uint64_t>>;
using Exchanges = std::set<Exchange>;

/// The exchanges that a lane can reach from each place where it may be held. A path ends at an op that needs the whole
/// warp, since the lanes that wait elsewhere cannot come to it.
class Prospects {
 public:
  explicit Prospects(const ir::Kernel& kernel) : kernel_(kernel) {
    while (std::exchange(changed_, false)) visit(kernel.body);
  }

  const Exchanges& atStartOf(const ir::Region& region) { return atStart_[&region]; }
  const Exchanges& afterJump(const ir::Op& jump) {
    return jump.opcode == Opcode::Continue ? atStartOf(kernel_[jump.target].regions[0]) : atEnd_[jump.target];
  }

 private:
  const Exchanges& visit(const ir::Region& region) {
    Exchanges ahead;
    for (auto id = region.ops.rbegin(); id != region.ops.rend(); ++id) {
      const ir::Op& op = kernel_[*id];
      if (op.target) {
        ahead = afterJump(op);
      } else if (op.has(ir::Construct)) {
        atEnd_[*id] = std::exchange(ahead, {});
        for (const ir::Region& nested : op.regions) ahead.merge(Exchanges(visit(nested)));
      } else if (op.has(ir::BlockWide)) {
        ahead.clear();
      } else if (isExchange(op)) {
        const std::optional<uint64_t> mask = kernel_.constant(op.operands[0]);
        if (mask == UINT32_MAX) ahead.clear();
        ahead.emplace(op.opcode, mask);
      }
    }
    changed_ |= ahead != atStart_[&region];
    return atStart_[&region] = std::move(ahead);
  }

  const ir::Kernel& kernel_;
  std::unordered_map<const ir::Region*, Exchanges> atStart_;
  std::unordered_map<OpId, Exchanges> atEnd_;  ///< Of each construct.
  bool changed_ = true;
};

class DriftFinder {
 public:
  DriftFinder(const ir::Kernel& kernel, uint32_t threads)
      : kernel_(kernel), members_(kernel, threads), prospects_(kernel), spans_(kernel.opCount()) {
    number(kernel.body);
  }

  bool anyDrifts(const ir::Region& region) {
    return std::ranges::any_of(region.ops, [&](OpId id) {
      return (isExchange(kernel_[id]) && drifts(id)) ||
             std::ranges::any_of(kernel_[id].regions, [&](const ir::Region& nested) {
               path_.push_back({id, &nested});
               const bool found = anyDrifts(nested);
               path_.pop_back();
               return found;
             });
    });
  }

 private:
  /// The positions of an op and its contents, in program order.
  struct Span {
    uint32_t first = 0;
    uint32_t end = 0;
  };

  struct Level {
    OpId construct;
    const ir::Region* region;
  };

  void number(const ir::Region& region) {
    for (const OpId id : region.ops) {
      spans_[id.index].first = ++count_;
      if (kernel_[id].target) jumpsTo_[kernel_[id].target].push_back(id);
      for (const ir::Region& nested : kernel_[id].regions) number(nested);
      spans_[id.index].end = count_ + 1;
    }
  }

  /// What holds for the whole warp is cheaper to know, and usually enough.
  bool drifts(OpId id) {
    return mayMeetAbsentLanes(id, members_.ofWarp()) && mayMeetAbsentLanes(id, members_.of(kernel_[id].operands[0]));
  }

  bool mayMeetAbsentLanes(OpId id, const analysis::Uniformity& lanes) {
    if (lanes.isConvergent(id)) return false;
    const ir::Op& op = kernel_[id];
    const auto matches = [&, mask = kernel_.constant(op.operands[0])](const Exchanges& ahead) {
      return std::ranges::any_of(ahead, [&](const Exchange& other) {
        return other.first == op.opcode && (!mask || !other.second || mask == other.second);
      });
    };
    // The lanes that a vote names were all there at the vote, so only what comes after it can have parted them.
    const OpId vote = voteBehind(kernel_, op.operands[0]);
    const uint32_t since = vote ? spans_[vote.index].first : 0;

    // A jump can come before the op if it is above it, or if a loop brings it round.
    uint32_t until = spans_[id.index].first;
    for (auto level = path_.rbegin(); level != path_.rend(); ++level) {
      const ir::Op& construct = kernel_[level->construct];
      const Span span = spans_[level->construct.index];
      const bool followsVote = span.first > since;
      if (construct.opcode == Opcode::If && followsVote && lanes.varies(construct.operands[0])) {
        const ir::Region& otherArm = construct.regions[level->region == construct.regions.data() ? 1 : 0];
        if (matches(prospects_.atStartOf(otherArm))) return true;
      }
      const uint32_t untilInIteration = until;
      if (construct.opcode == Opcode::Loop && followsVote) until = span.end;
      for (const OpId jump : jumpsTo_[level->construct]) {
        const uint32_t position = spans_[jump.index].first;
        const bool mayPrecede =
            position > since && position < (kernel_[jump].opcode == Opcode::Continue ? untilInIteration : until);
        if (mayPrecede && lanes.diverges(jump) && matches(prospects_.afterJump(kernel_[jump]))) return true;
      }
    }
    return false;
  }

  const ir::Kernel& kernel_;
  MemberUniformity members_;
  Prospects prospects_;
  std::vector<Span> spans_;
  uint32_t count_ = 0;
  std::unordered_map<OpId, std::vector<OpId>> jumpsTo_;
  std::vector<Level> path_;  ///< The constructs around the op in question.
};

}  // namespace

bool lanesMeetOutOfStep(const ir::Kernel& kernel, uint32_t threads) {
  return ir::anyOp(kernel, kernel.body, isExchange) && DriftFinder(kernel, threads).anyDrifts(kernel.body);
}

}  // namespace rewarp::simt
