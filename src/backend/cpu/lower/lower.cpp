#include "backend/cpu/lower/lower.h"

#include <algorithm>

#include "analysis/waiting.h"
#include "backend/cpu/lower/expand_maths.h"
#include "backend/cpu/lower/gang.h"
#include "backend/cpu/lower/interchange_strided_loops.h"
#include "backend/cpu/lower/merge_blocks.h"
#include "backend/cpu/lower/prefetch_ahead.h"
#include "backend/cpu/lower/separate_prefetches.h"
#include "backend/cpu/lower/split_inductions.h"
#include "backend/cpu/lower/split_rows.h"
#include "backend/simt/exit_early.h"
#include "backend/simt/form_thread_loops.h"
#include "backend/simt/lane_drift.h"
#include "backend/simt/linearize_threads.h"
#include "backend/simt/make_resumable.h"
#include "backend/simt/narrow_thread_loops.h"
#include "backend/simt/shuffle_source.h"
#include "backend/simt/stripe_locals.h"
#include "backend/simt/widen_halves.h"
#include "ir/barriers.h"
#include "ir/walk.h"
#include "transform/optimize.h"
#include "transform/tidy.h"

namespace rewarp::cpu {
namespace {

/// Tries to leave all but the waits in lock step, which is both faster and far less code.
bool confineWaits(ir::Kernel& kernel, const std::unordered_set<ir::OpId>& waitingLoops, uint32_t threads) {
  if (ir::anyOp(kernel, kernel.body, [](const ir::Op& op) { return ir::isNamedBarrier(op.opcode); })) return false;
  if (!simt::barriersAreConvergent(kernel) || simt::lanesMeetOutOfStep(kernel, threads)) return false;
  ir::Kernel confined = kernel;
  simt::makeWaitsResumable(confined, waitingLoops);
  if (!simt::barriersAreConvergent(confined)) return false;
  kernel = std::move(confined);
  return true;
}

}  // namespace

void lower(ir::Kernel& kernel, const LowerOptions& options) {
  const auto threads = static_cast<uint32_t>(options.block.count() * options.mergedBlocks);
  const auto tidy = [&] {
    if (options.optimize) transform::tidy(kernel, Dim3{threads});
  };

  for (ir::Parameter& parameter : kernel.parameters) {
    parameter.isDisjoint |= options.disjointParameters && kernel.typeOf(parameter.value) == ir::Type::Ptr;
  }
  if (options.mergedBlocks > 1) mergeBlocks(kernel, options.block.x, options.mergedBlocks);
  simt::linearizeThreads(kernel, {options.block.x * options.mergedBlocks, options.block.y, options.block.z},
                         options.smallGrid);
  if (options.optimize) transform::optimize(kernel, Dim3{threads});
  simt::widenHalves(kernel, {.convertsHalves = options.machine.convertsHalves});
  expandMaths(kernel, options.machine);
  simt::exitEarly(kernel);
  if (options.optimize) splitInductions(kernel);
  tidy();

  const std::unordered_set<ir::OpId> waitingLoops = analysis::findWaitingLoops(kernel);
  if (!waitingLoops.empty()) {
    if (!confineWaits(kernel, waitingLoops, threads)) simt::makeResumable(kernel, waitingLoops, true);
  } else if (const bool drift = simt::lanesMeetOutOfStep(kernel, threads);
             drift || !simt::barriersAreConvergent(kernel)) {
    simt::makeResumable(kernel, waitingLoops, drift);
  } else if (options.optimize) {
    interchangeStridedLoops(kernel, threads);
    prefetchAhead(kernel, threads);
    splitRows(kernel, threads, options.machine);
  }
  simt::resolveShuffles(kernel);

  // Without barriers a gang runs to its end before the next starts, so gangs can share their local storage.
  const bool hasBarriers = ir::anyOpHas(kernel, kernel.body, ir::BlockWide);
  const uint32_t widestGang = options.machine.mostThreadsPerPass();
  simt::stripeLocals(kernel, hasBarriers ? threads : std::min(threads, widestGang), threads);
  tidy();
  simt::formThreadLoops(kernel, threads);
  if (options.optimize) {
    simt::narrowThreadLoops(kernel);
    separatePrefetches(kernel, threads, options.machine);
  }
  tidy();
}

}  // namespace rewarp::cpu
