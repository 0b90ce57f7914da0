#include "backend/cpu/lower/lower.h"

#include <algorithm>
#include <functional>

#include "analysis/ranges.h"
#include "analysis/uniformity.h"
#include "analysis/waiting.h"
#include "backend/cpu/lower/exit_early.h"
#include "backend/cpu/lower/expand_maths.h"
#include "backend/cpu/lower/form_thread_loops.h"
#include "backend/cpu/lower/gang.h"
#include "backend/cpu/lower/interchange_strided_loops.h"
#include "backend/cpu/lower/linearize_threads.h"
#include "backend/cpu/lower/make_resumable.h"
#include "backend/cpu/lower/merge_blocks.h"
#include "backend/cpu/lower/narrow_thread_loops.h"
#include "backend/cpu/lower/prefetch_ahead.h"
#include "backend/cpu/lower/shapes.h"
#include "backend/cpu/lower/shuffle_source.h"
#include "backend/cpu/lower/split_inductions.h"
#include "backend/cpu/lower/split_rows.h"
#include "backend/cpu/lower/stripe_locals.h"
#include "backend/cpu/lower/widen_halves.h"
#include "ir/walk.h"
#include "ir/warp.h"
#include "transform/eliminate_common_subexpressions.h"
#include "transform/eliminate_dead_code.h"
#include "transform/optimize.h"
#include "transform/simplify.h"

namespace rewarp::cpu {
namespace {

bool barriersAreConvergent(const ir::Kernel& kernel) {
  const analysis::Uniformity uniformity(kernel);
  bool convergent = true;
  ir::walk(kernel, kernel.body,
           [&](ir::OpId id) { convergent &= !kernel[id].has(ir::BlockWide) || uniformity.isConvergent(id); });
  return convergent;
}

/// Warp ops meet by kind and mask. A mask that a vote gave names the lanes of one path, and is taken to equal no other.
bool mayMeet(const ir::Kernel& kernel, const ir::Op& a, const ir::Op& b) {
  if (a.opcode != b.opcode) return false;
  const ir::Value x = a.operands[0];
  const ir::Value y = b.operands[0];
  if (kernel.constant(x) && kernel.constant(y)) return kernel.constant(x) == kernel.constant(y);
  const auto isVote = [&](ir::Value mask) {
    return kernel.definition(mask) != nullptr && kernel.definition(mask)->has(ir::WarpWide);
  };
  return x == y || (!isVote(x) && !isVote(y));
}

/// Whether lanes at a warp op in one arm of a branch may have to wait for the others: in the other arm, or in the code
/// from there to the next barrier.
bool lanesMeetAcrossArms(const ir::Kernel& kernel, const ir::Region& region,
                         const std::function<bool(ir::Value)>& splitsWarp) {
  for (auto at = region.ops.begin(); at != region.ops.end(); ++at) {
    const ir::Op& branch = kernel[*at];
    for (const ir::Region& nested : branch.regions) {
      if (lanesMeetAcrossArms(kernel, nested, splitsWarp)) return true;
    }
    if (branch.opcode != ir::Opcode::If || !splitsWarp(branch.operands[0])) continue;
    const auto meets = [&](const ir::Region& arm, const auto& elsewhere) {
      return ir::anyOp(kernel, arm, [&](const ir::Op& a) {
        return a.has(ir::WarpWide) && !a.operands.empty() &&
               ir::anyOp(kernel, elsewhere, [&](const ir::Op& b) { return mayMeet(kernel, a, b); });
      });
    };
    if (meets(branch.regions[0], branch.regions[1])) return true;
    for (auto later = at + 1; later != region.ops.end() && !kernel[*later].has(ir::BlockWide); ++later) {
      if (meets(branch.regions[0], *later) || meets(branch.regions[1], *later)) return true;
    }
  }
  return false;
}

bool lanesMeetAcrossArms(const ir::Kernel& kernel, uint32_t threads) {
  const analysis::Ranges ranges(kernel, Dim3{threads});
  const Shapes shapes(kernel, kernel.body, {ir::kWarpSize, ir::kWarpSize}, ranges, false);
  const analysis::Uniformity inBlock(kernel);
  return lanesMeetAcrossArms(kernel, kernel.body, [&](ir::Value condition) {
    return inBlock.varies(condition) && !shapes.isUniform(condition);
  });
}

}  // namespace

void lower(ir::Kernel& kernel, const LowerOptions& options) {
  const auto threads = static_cast<uint32_t>(options.block.count() * options.mergedBlocks);
  const auto tidy = [&] {
    if (!options.optimize) return;
    transform::simplify(kernel, Dim3{threads});
    transform::eliminateCommonSubexpressions(kernel);
    transform::eliminateDeadCode(kernel);
  };

  for (ir::Parameter& parameter : kernel.parameters) {
    parameter.isDisjoint |= options.disjointParameters && kernel.typeOf(parameter.value) == ir::Type::Ptr;
  }
  if (options.mergedBlocks > 1) mergeBlocks(kernel, options.block.x, options.mergedBlocks);
  linearizeThreads(kernel, {options.block.x * options.mergedBlocks, options.block.y, options.block.z},
                   options.smallGrid);
  if (options.optimize) transform::optimize(kernel, Dim3{threads});
  widenHalves(kernel, options.machine);
  expandMaths(kernel, options.machine);
  exitEarly(kernel);
  if (options.optimize) splitInductions(kernel);
  tidy();

  const std::unordered_set<ir::OpId> waitingLoops = analysis::findWaitingLoops(kernel);
  const bool lanesDrift = !waitingLoops.empty() || lanesMeetAcrossArms(kernel, threads);
  if (lanesDrift || !barriersAreConvergent(kernel)) {
    makeResumable(kernel, waitingLoops, lanesDrift);
  } else if (options.optimize) {
    interchangeStridedLoops(kernel, threads);
    prefetchAhead(kernel, threads);
    splitRows(kernel, threads, options.machine);
  }
  resolveShuffles(kernel);

  // Without barriers a gang runs to its end before the next starts, so gangs can share their local storage.
  const bool hasBarriers = ir::anyOpHas(kernel, kernel.body, ir::BlockWide);
  stripeLocals(kernel, hasBarriers ? threads : std::min(threads, Gang::kMostThreads), threads);
  tidy();
  formThreadLoops(kernel, threads);
  if (options.optimize) narrowThreadLoops(kernel);
  tidy();
}

}  // namespace rewarp::cpu
