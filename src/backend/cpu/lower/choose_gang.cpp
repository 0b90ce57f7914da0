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

bool exchangesValues(const ir::Kernel& kernel, const ir::Region& body) {
  return ir::anyOp(kernel, body, [](const ir::Op& op) { return op.has(ir::WarpWide) && !op.results.empty(); });
}

/// Whether every count of threads that the loop may have is made of whole passes of that many.
bool fillsPasses(const analysis::Range& count, uint32_t threads) {
  return std::cmp_greater_equal(count.trailingZeros, std::countr_zero(threads));
}

/// For a loop of which the most threads that may run together, up to a warp, are `warp`.
GangChoice weighCosts(const ir::Kernel& kernel, const ir::Op& threadLoop, uint32_t warp, const Machine& machine,
                      const analysis::Ranges& ranges, const analysis::Provenance& provenance) {
  const ir::Region& body = threadLoop.regions[0];
  const machine::VectorParameters derived = machine.derived();
  const auto costOf = [&](Gang gang) { return estimateCost(kernel, body, Shapes(kernel, body, gang, ranges, false)); };

  // Rows that are shorter than a vector would be gathered, where a narrower vector loads them whole.
  Gang gang{warp, std::min(warp, derived.lanes)};
  GangCost cost = costOf(gang);
  for (Gang narrow{warp, gang.lanes / 2}; !cost.gathers.empty() && narrow.lanes >= kFewestLanes; narrow.lanes /= 2) {
    const GangCost narrowCost = costOf(narrow);
    if (narrowCost.vector < kClearGain * cost.vector) std::tie(gang, cost) = std::pair(narrow, narrowCost);
  }
  if (exchangesValues(kernel, body)) return {gang, "lanes exchange values"};

  const Gang twoWarps{kTwoWarps, gang.lanes};
  const bool fitsTwice = cost.liveVectors * twoWarps.vectors() <= machine.vectorRegisters + twoWarps.vectors();
  if (cost.hasRecurrence && fitsTwice && twoWarps.vectors() <= derived.vectorsInFlight &&
      fillsPasses(ranges.of(threadLoop.operands[0]), kTwoWarps) && cost.vector < cost.scalar &&
      kClearGain * costOf(twoWarps).vector < cost.vector) {
    return {twoWarps, "more vectors in flight hide the latency of a loop"};
  }
  if (needsLockStep(kernel, body, provenance)) return {gang, "lanes may meet through memory"};
  if (cost.scalar < cost.vector) return {.reason = "gathers, scatters or atomics dominate", .causes = cost.gathers};
  if (cost.addsRuns) return {gang};

  const Gang widest = gang;
  while (gang.vectors() > 1 && cost.liveVectors * gang.vectors() > derived.mostLiveVectors) gang.threads /= 2;
  return {gang, gang == widest ? "" : "more would not fit in registers",
          cost.hasRecurrence && cost.liveVectors > machine.vectorRegisters};
}

}  // namespace

GangChoice chooseGang(const ir::Kernel& kernel, const ir::Op& threadLoop, const Machine& machine,
                      const analysis::Ranges& ranges, const analysis::Provenance& provenance) {
  const ir::Region& body = threadLoop.regions[0];
  const bool exchanges = exchangesValues(kernel, body);
  const analysis::Range count = ranges.of(threadLoop.operands[0]);
  const uint32_t warp =
      exchanges ? ir::kWarpSize : std::bit_ceil(std::min<uint64_t>(count.high, machine.derived().threadsPerPass));
  GangChoice choice = weighCosts(kernel, threadLoop, warp, machine, ranges, provenance);
  if (machine.requestedLanes == 0 && machine.requestedThreads == 0) return choice;

  const bool staysWhole = exchanges || needsLockStep(kernel, body, provenance);
  const uint32_t lanes =
      machine.requestedLanes == 0 ? choice.gang.lanes : std::min(machine.requestedLanes, machine.lanes());
  if (lanes == 1) return staysWhole ? choice : GangChoice{.reason = "it is tuned so"};

  const bool addsFloats = ir::anyOp(kernel, body, [](const ir::Op& op) { return op.opcode == ir::Opcode::AtomicFAdd; });
  uint32_t threads = machine.requestedThreads != 0 ? machine.requestedThreads
                     : choice.gang.threads == 1    ? warp
                                                   : choice.gang.threads;
  threads = std::max(threads, staysWhole ? warp : lanes);
  while (threads > warp && (exchanges || !fillsPasses(count, threads) || (addsFloats && threads > kTwoWarps)))
    threads /= 2;
  return {{threads, std::min(threads, lanes)}, "it is tuned so", choice.overflowsRegisters};
}

}  // namespace rewarp::cpu
