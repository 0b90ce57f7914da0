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
/// Rows a power of two apart share one set of a cache, which has at least this many ways.
constexpr uint32_t kFewestRows = 8;
/// A loop with this many live vectors keeps the processor busy with one vector of threads, and gains nothing by
/// spilling.
constexpr uint32_t kAmpleSums = 16;
/// A second choice must look this much better, since the costs are rough.
constexpr double kClearGain = 0.8;
/// In ops, those that form addresses included.
constexpr size_t kLongestStep = 24;

bool exchangesValues(const ir::Kernel& kernel, const ir::Region& body) {
  return ir::anyOp(kernel, body, [](const ir::Op& op) { return op.has(ir::WarpWide) && !op.results.empty(); });
}

/// Whether it is a few ops in a row on the block's own memory, so that a copy for every vector is little code.
bool onlyCombinesOwnData(const ir::Kernel& kernel, const ir::Region& body, const analysis::Provenance& provenance) {
  const auto isOwnWork = [&](ir::OpId id) {
    const ir::Op& op = kernel[id];
    if (op.has(ir::Reads | ir::Writes)) return provenance.staysInBlock(op.operands[0]);
    return op.has(ir::Pure | ir::Terminator) && !op.has(ir::Maths);
  };
  return body.ops.size() <= kLongestStep && std::ranges::all_of(body.ops, isOwnWork);
}

/// A pass of more than a warp must divide every count of threads that the loop may have.
uint32_t mostThreadsFor(const ir::Kernel& kernel, const ir::Op& threadLoop, const analysis::Ranges& ranges) {
  const bool addsFloats =
      ir::anyOp(kernel, threadLoop.regions[0], [](const ir::Op& op) { return op.opcode == ir::Opcode::AtomicFAdd; });
  const uint32_t zeros = std::min<uint32_t>(ranges.of(threadLoop.operands[0]).trailingZeros, 31);
  return std::min(1U << zeros, addsFloats ? kTwoWarps : machine::kMostThreadsPerPass);
}

/// In threads, as far as the registers allow.
uint32_t widestPass(const GangCost& cost, uint32_t lanes, const Machine& machine) {
  const machine::VectorParameters derived = machine.derived();
  const uint32_t live = std::max(cost.liveVectors, 1U);
  uint32_t vectors = 1;
  if (cost.gathers.empty() || (cost.hasLoop && !cost.probes) || cost.hasRecurrence) {
    vectors = std::min(derived.threadsPerPass / derived.lanes, derived.mostLiveVectors / live);
  }
  if (cost.hasLoop) {
    // Beside a recurrence, one of each vector's live values is only loaded and used. Any other loop may idle lanes.
    vectors =
        std::max(vectors, cost.hasRecurrence
                              ? std::min(machine.vectorRegisters / std::max(live - 1, 1U), derived.vectorsInFlight)
                              : std::min(machine.vectorRegisters / live, derived.vectorsInFlight / 2));
  }
  return std::bit_floor(std::max(vectors, 1U)) * lanes;
}

/// For a loop of which the most threads that may run together, up to a warp, are `warp`.
GangChoice weighCosts(const ir::Kernel& kernel, const ir::Op& threadLoop, uint32_t warp, const Machine& machine,
                      const analysis::Ranges& ranges, const analysis::Provenance& provenance, bool followsSinglePass) {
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

  const uint32_t allowed = mostThreadsFor(kernel, threadLoop, ranges);
  if (const Gang block{allowed, gang.lanes};
      allowed > warp && kernel.constant(threadLoop.operands[0]) == allowed && !cost.hasLoop && cost.gathers.empty() &&
      block.vectors() <= derived.vectorsInFlight && cost.liveVectors * block.vectors() <= derived.mostLiveVectors) {
    if (cost.branchesOnThreadId)
      return {.gang = block, .reason = "a single pass knows its branches beforehand", .isSinglePass = true};
    if (followsSinglePass && onlyCombinesOwnData(kernel, body, provenance))
      return {.gang = block, .reason = "a single pass keeps the last one's results in registers", .isSinglePass = true};
  }
  const bool staysWhole = needsLockStep(kernel, body, provenance);
  if (cost.hasLoop && cost.vector < cost.scalar && (cost.rows > 0 || !cost.gathers.empty())) {
    const Gang few{std::min(warp, std::max(gang.lanes, kFewestRows)), gang.lanes};
    if (const GangCost fewCost = costOf(few); 2 * fewCost.rows > fewCost.vector)
      return {staysWhole ? gang : few, "more rows would push each other out of the cache"};
  }
  if (cost.vector < cost.scalar && (cost.hasLoop || !staysWhole)) {
    const uint32_t most = std::min(allowed, widestPass(cost, gang.lanes, machine));
    for (Gang wide{most, gang.lanes}; wide.threads > ir::kWarpSize; wide.threads /= 2) {
      if (kClearGain * costOf(wide).vector < cost.vector) return {wide, "more vectors in flight hide latency"};
    }
  }
  if (staysWhole) return {gang, "lanes may meet through memory"};
  if (cost.scalar < cost.vector) return {.reason = "gathers, scatters or atomics dominate", .causes = cost.gathers};
  if (cost.addsRuns) return {gang};

  const Gang widest = gang;
  const bool hidesOwnLatency = cost.hasRecurrence && cost.liveVectors >= kAmpleSums;
  const uint32_t room = hidesOwnLatency ? machine.vectorRegisters : derived.mostLiveVectors;
  while (gang.vectors() > 1 && cost.liveVectors * gang.vectors() > room) gang.threads /= 2;
  return {gang, gang == widest ? "" : "more would not fit in registers",
          cost.hasRecurrence && cost.liveVectors > machine.vectorRegisters};
}

}  // namespace

GangChoice chooseGang(const ir::Kernel& kernel, const ir::Op& threadLoop, const Machine& machine,
                      const analysis::Ranges& ranges, const analysis::Provenance& provenance, bool followsSinglePass) {
  const ir::Region& body = threadLoop.regions[0];
  const bool exchanges = exchangesValues(kernel, body);
  const analysis::Range count = ranges.of(threadLoop.operands[0]);
  const uint32_t warp = exchanges ? ir::kWarpSize : std::bit_ceil(std::min<uint64_t>(count.high, ir::kWarpSize));
  GangChoice choice = weighCosts(kernel, threadLoop, warp, machine, ranges, provenance, followsSinglePass);
  if (machine.requestedLanes == 0 && machine.requestedThreads == 0) return choice;

  const bool staysWhole = exchanges || needsLockStep(kernel, body, provenance);
  const uint32_t lanes =
      machine.requestedLanes == 0 ? choice.gang.lanes : std::min(machine.requestedLanes, machine.lanes());
  if (lanes == 1) return staysWhole ? choice : GangChoice{.reason = "it is tuned so"};

  uint32_t threads = machine.requestedThreads != 0 ? machine.requestedThreads
                     : choice.gang.threads == 1    ? warp
                                                   : choice.gang.threads;
  threads = std::max(threads, staysWhole ? warp : lanes);
  threads = std::min(threads, exchanges ? warp : std::max(warp, mostThreadsFor(kernel, threadLoop, ranges)));
  return {{threads, std::min(threads, lanes)}, "it is tuned so", choice.overflowsRegisters};
}

}  // namespace rewarp::cpu
