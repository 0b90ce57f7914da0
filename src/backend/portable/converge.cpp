#include "backend/portable/converge.h"

#include <algorithm>
#include <utility>

#include "analysis/provenance.h"
#include "analysis/waiting.h"
#include "backend/portable/emulate_warps.h"
#include "backend/portable/keep_in_step.h"
#include "backend/simt/exit_early.h"
#include "backend/simt/lane_drift.h"
#include "backend/simt/linearize_threads.h"
#include "backend/simt/make_resumable.h"
#include "ir/barriers.h"
#include "ir/builder.h"
#include "ir/walk.h"
#include "transform/eliminate_common_subexpressions.h"
#include "transform/queries.h"
#include "transform/simplify.h"

namespace rewarp::portable {

using namespace ir;

namespace {

void exitWhereReachable(Kernel& kernel) {
  walkRegions(kernel, kernel.body, [&](const Region& region) {
    Op& last = kernel[region.ops.back()];
    if (last.opcode != Opcode::Unreachable) return;
    const OpId before = region.ops.size() > 1 ? region.ops[region.ops.size() - 2] : OpId{};
    if (!before || !kernel[before].has(Construct) || !transform::breaksOf(kernel, before).empty())
      last.opcode = Opcode::Exit;
  });
}

/// Old code counts on a warp's lanes to make volatile accesses to shared memory in step. Returns whether there are any.
bool synchronizeVolatileAccesses(Kernel& kernel) {
  const analysis::Provenance provenance(kernel);
  const auto isShared = [&](analysis::Object object) {
    return object.kind == analysis::Object::Kind::Variable && analysis::isShared(kernel.variables[object.index]);
  };
  bool found = false;
  walkRegions(kernel, kernel.body, [&](Region& region) {
    bool isInStep = false;
    for (const OpId id : std::exchange(region.ops, {})) {
      const Op& op = kernel[id];
      Builder b(kernel, region.ops, op.location);
      const bool meets = op.has(Reads | Writes) && op.access.isVolatile &&
                         std::ranges::any_of(provenance.of(op.operands[0]), isShared);
      if (meets && !isInStep) b.emit(Opcode::SyncWarp, {b.constant(Type::I32, ~0U)});
      b.append(id);
      if (meets) b.emit(Opcode::SyncWarp, {b.constant(Type::I32, ~0U)});
      isInStep = meets || op.has(BlockWide) || (isInStep && op.has(Pure));
      found |= meets;
    }
  });
  return found;
}

}  // namespace

Meetings arrangeMeetings(Kernel& kernel, Dim3 block, Dim3 maxBlock) {
  const auto threads = static_cast<uint32_t>(block.count());
  const auto linearize = [&] {
    if (block.x == threads) return;
    simt::linearizeThreads(kernel, std::exchange(block, Dim3{threads}), false);
    transform::simplify(kernel, block);
    transform::eliminateCommonSubexpressions(kernel);
  };
  if (anyOpHas(kernel, kernel.body, WarpWide) || block.y > maxBlock.y || block.z > maxBlock.z) linearize();
  simt::exitEarly(kernel);
  exitWhereReachable(kernel);

  const bool waits = !analysis::findWaitingLoops(kernel).empty();
  const bool drifts = waits || simt::lanesMeetOutOfStep(kernel, threads);
  const bool runsInRounds = drifts || !simt::barriersAreConvergent(kernel);
  if (runsInRounds) {
    linearize();
    if (!drifts) synchronizeVolatileAccesses(kernel);
    simt::makeResumable(kernel, analysis::findWaitingLoops(kernel), drifts);
  } else {
    synchronizeVolatileAccesses(kernel);
  }
  walkRegions(kernel, kernel.body, [&](Region& region) {
    std::erase_if(region.ops, [&](OpId id) { return kernel[id].opcode == Opcode::Backoff; });
    for (const OpId id : region.ops) {
      if (isNamedBarrier(kernel[id].opcode)) kernel[id] = {.opcode = Opcode::Barrier, .location = kernel[id].location};
    }
  });
  return {block, runsInRounds};
}

Dim3 converge(Kernel& kernel, Dim3 block, Dim3 maxBlock) {
  block = arrangeMeetings(kernel, block, maxBlock).block;
  keepInStep(kernel);
  emulateWarps(kernel, static_cast<uint32_t>(block.count()));
  return block;
}

}  // namespace rewarp::portable
