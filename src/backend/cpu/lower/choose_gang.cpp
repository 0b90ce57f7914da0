#include "backend/cpu/lower/choose_gang.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "backend/cpu/lower/gang.h"
#include "backend/cpu/lower/gang_cost.h"
#include "backend/cpu/lower/lock_step.h"
#include "ir/walk.h"
#include "ir/warp.h"

namespace rewarp::cpu {
namespace {

constexpr uint32_t kFewestLanes = 4;
/// A second choice must look this much better, since the costs are rough.
constexpr double kClearGain = 0.8;

}  // namespace

GangChoice chooseGang(const ir::Kernel& kernel, const ir::Op& threadLoop, const Machine& machine,
                      const analysis::Ranges& ranges, const analysis::Provenance& provenance) {
  const ir::Region& body = threadLoop.regions[0];
  const auto costOf = [&](Gang gang) { return estimateCost(kernel, body, Shapes(kernel, body, gang, ranges, false)); };
  const bool exchanges =
      ir::anyOp(kernel, body, [](const ir::Op& op) { return op.has(ir::WarpWide) && !op.results.empty(); });
  const analysis::Range count = ranges.of(threadLoop.operands[0]);
  const uint32_t threads = exchanges ? ir::kWarpSize : std::bit_ceil(std::min<uint64_t>(count.high, ir::kWarpSize));

  // Rows that are shorter than a vector would be gathered, where a narrower vector loads them whole.
  Gang gang{threads, std::min(threads, machine.lanes())};
  GangCost cost = costOf(gang);
  for (Gang narrow{threads, gang.lanes / 2}; !cost.gathers.empty() && narrow.lanes >= kFewestLanes; narrow.lanes /= 2) {
    const GangCost narrowCost = costOf(narrow);
    if (narrowCost.vector < kClearGain * cost.vector) std::tie(gang, cost) = std::pair(narrow, narrowCost);
  }
  if (exchanges) return {gang, "lanes exchange values"};

  const Gang twoWarps{Gang::kMostThreads, gang.lanes};
  const bool fitsTwice = cost.liveVectors * twoWarps.vectors() <= machine.vectorRegisters + twoWarps.vectors();
  if (cost.hasRecurrence && fitsTwice && twoWarps.vectors() <= 8 &&
      std::cmp_greater_equal(count.trailingZeros, std::countr_zero(twoWarps.threads)) && cost.vector < cost.scalar &&
      kClearGain * costOf(twoWarps).vector < cost.vector) {
    return {twoWarps, "more vectors in flight hide the latency of a loop"};
  }
  if (needsLockStep(kernel, body, provenance)) return {gang, "lanes may meet through memory"};
  if (cost.scalar < cost.vector) return {.reason = "gathers, scatters or atomics dominate", .causes = cost.gathers};
  if (cost.addsRuns) return {gang};

  const Gang widest = gang;
  while (gang.vectors() > 1 && cost.liveVectors * gang.vectors() > 2 * machine.vectorRegisters) gang.threads /= 2;
  return {gang, gang == widest ? "" : "more would not fit in registers",
          cost.hasRecurrence && cost.liveVectors > machine.vectorRegisters};
}

}  // namespace rewarp::cpu
