#include <fmt/core.h>

#include <algorithm>

#include "backend/ptx/select/patterns.h"
#include "ir/memory.h"
#include "ir/walk.h"

namespace rewarp::nvptx {
namespace {

using namespace ir;

/// Each load that is under way holds registers, and with too many of those, fewer warps hide the wait.
constexpr uint32_t kMostBytesInFlight = 32;
/// How many ops a load may pass.
constexpr size_t kWindow = 128;

/// Works on one region.
class Scheduler {
 public:
  Scheduler(Accesses& accesses, Region& region) : accesses_(accesses), kernel_(accesses.kernel), ops_(region.ops) {}

  void run() {
    for (size_t position = 0; position < ops_.size(); ++position) {
      if (!isSlowLoad(ops_[position])) continue;
      const OpId id = ops_[position];
      hoist(position);
      for (const Value result : kernel_[id].results) loads_[result] = id;
    }
  }

 private:
  bool isSlowLoad(OpId id) const {
    const Op& op = kernel_[id];
    return op.opcode == Opcode::Load && isPlainAccess(op) &&
           (accesses_[id].space == Space::Global || accesses_[id].space == Space::Generic);
  }

  /// An op that is the first to need the result of a load, and so waits for it.
  struct Stall {
    size_t position;
    uint32_t bytesInFlight;
  };

  std::vector<Stall> findStalls(size_t start, size_t end) const {
    std::vector<Stall> stalls;
    std::unordered_set<OpId> inFlight;
    uint32_t bytes = 0;
    for (size_t i = start; i < end; ++i) {
      const uint32_t before = bytes;
      for (const Value operand : kernel_[ops_[i]].operands) {
        const auto load = loads_.find(operand);
        if (load != loads_.end() && inFlight.erase(load->second) != 0) bytes -= registerBytes(load->second);
      }
      if (bytes != before) stalls.push_back({i, before});
      if (isSlowLoad(ops_[i]) && inFlight.insert(ops_[i]).second) bytes += registerBytes(ops_[i]);
    }
    return stalls;
  }

  uint32_t registerBytes(OpId load) const { return std::max(accesses_[load].bytes, 4U); }

  void hoist(size_t position) {
    const OpId load = ops_[position];
    const std::vector<Stall> stalls = findStalls(position - std::min(position, kWindow), position);
    std::unordered_set<Value> needed(kernel_[load].operands.begin(), kernel_[load].operands.end());
    std::unordered_set<OpId> moving{load};
    std::optional<size_t> destination;
    std::string reason;
    auto stall = stalls.rbegin();
    for (size_t i = position; stall != stalls.rend() && reason.empty();) {
      const OpId id = ops_[--i];
      const Op& op = kernel_[id];
      const bool feeds = std::ranges::any_of(op.results, [&](Value result) { return needed.contains(result); });
      if (feeds && (!op.has(Pure) || i == stall->position)) {
        reason = "its address or its condition needs " + accesses_.describe(op.has(Pure) ? loadUsedBy(op) : id);
      } else if (feeds) {
        needed.insert(op.operands.begin(), op.operands.end());
        moving.insert(id);
      } else if (op.has(Construct)) {
        reason = accesses_.describeObstacle(id);
      } else if (const std::optional<OpId> obstacle = accesses_.findObstacle(load, id)) {
        reason = accesses_.describeObstacle(*obstacle);
      } else if (i == stall->position && stall->bytesInFlight + registerBytes(load) > kMostBytesInFlight) {
        reason = fmt::format("{} registers already wait for other loads", stall->bytesInFlight / 4);
      } else if (i == stall->position) {
        destination = i;
        ++stall;
      }
    }
    const std::string subject = "the load from " + accesses_.nameOf(load);
    if (!destination) {
      if (!reason.empty())
        accesses_.block(Pattern::LoadScheduling, load, subject + " waits for an earlier one: " + reason);
      return;
    }
    const Op& waiter = kernel_[ops_[*destination]];
    accesses_.note({Pattern::LoadScheduling, kernel_[load].location, true,
                    fmt::format("{} starts before line {} waits for {}", subject, waiter.location.line,
                                accesses_.nameOf(loadUsedBy(waiter))),
                    "ld", accesses_[load].bytes});
    std::vector<OpId> early, late;
    for (size_t i = *destination; i <= position; ++i) (moving.contains(ops_[i]) ? early : late).push_back(ops_[i]);
    std::ranges::copy(late, std::ranges::copy(early, ops_.begin() + *destination).out);
  }

  OpId loadUsedBy(const Op& op) const {
    return loads_.at(*std::ranges::find_if(op.operands, [&](Value operand) { return loads_.contains(operand); }));
  }

  Accesses& accesses_;
  Kernel& kernel_;
  std::vector<OpId>& ops_;
  std::unordered_map<Value, OpId> loads_;  ///< The slow ones so far, by their results.
};

}  // namespace

void startLoadsEarly(Accesses& accesses) {
  walkRegions(accesses.kernel, accesses.kernel.body, [&](Region& region) { Scheduler(accesses, region).run(); });
}

}  // namespace rewarp::nvptx
