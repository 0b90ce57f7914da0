#include "backend/cpu/lower/choose_gang.h"

#include <algorithm>
#include <bit>
#include <map>
#include <utility>

#include "backend/cpu/lower/gang_cost.h"
#include "backend/cpu/lower/shapes.h"
#include "ir/walk.h"
#include "ir/warp.h"

namespace rewarp::cpu {
namespace {

using ir::Opcode;

constexpr uint32_t kFewestLanes = 4;
/// A second choice must look this much better, since the costs are rough.
constexpr double kClearGain = 0.8;

/// Whether a thread may read what a neighbour wrote with no barrier between, as old warp-synchronous code does.
bool lanesMayCommunicate(const ir::Kernel& kernel, const ir::Region& body, const analysis::Provenance& provenance) {
  struct Use {
    ir::Value address;
    bool severalAddresses = false;
    bool read = false;
    bool written = false;
  };
  std::map<analysis::Object, Use> uses;
  const auto communicates = [&](const ir::Op& op, analysis::Object object) {
    const bool isVariable = object.kind == analysis::Object::Kind::Variable;
    if (isVariable && kernel.variables[object.index].space == ir::Variable::Space::Striped) return false;
    Use& use = uses.try_emplace(object, op.operands[0]).first->second;
    use.severalAddresses |= use.address != op.operands[0];
    (op.opcode == Opcode::Load ? use.read : use.written) = true;
    return use.severalAddresses && use.read && use.written;
  };
  return ir::anyOp(kernel, body, [&](const ir::Op& op) {
    if (op.has(ir::WarpWide) || op.access.isVolatile) return true;
    if (op.opcode != Opcode::Load && op.opcode != Opcode::Store) return false;
    return std::ranges::any_of(provenance.of(op.operands[0]), [&](auto object) { return communicates(op, object); });
  });
}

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
  for (Gang narrow{threads, gang.lanes / 2}; cost.gathers && narrow.lanes >= kFewestLanes; narrow.lanes /= 2) {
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
  if (lanesMayCommunicate(kernel, body, provenance)) return {gang, "lanes may meet through memory"};
  if (cost.scalar < cost.vector) return {{}, "gathers, scatters or atomics dominate"};

  const Gang widest = gang;
  while (gang.vectors() > 1 && cost.liveVectors * gang.vectors() > 2 * machine.vectorRegisters) gang.threads /= 2;
  return {gang, gang == widest ? "" : "more would not fit in registers"};
}

}  // namespace rewarp::cpu
