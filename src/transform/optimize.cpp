#include "transform/optimize.h"

#include "ir/walk.h"
#include "transform/convert_ifs.h"
#include "transform/eliminate_common_subexpressions.h"
#include "transform/eliminate_dead_code.h"
#include "transform/forward_loads.h"
#include "transform/hoist_invariants.h"
#include "transform/hoist_loads.h"
#include "transform/promote_locals.h"
#include "transform/resolve_spaces.h"
#include "transform/simplify.h"
#include "transform/simplify_control_flow.h"
#include "transform/unroll_loops.h"

namespace rewarp::transform {

using namespace ir;

namespace {

/// Bounds each repetition below. A kernel is valid after any round.
constexpr int kMaxRounds = 16;

void cleanUp(Kernel& kernel, std::optional<Dim3> block) {
  bool changed = true;
  for (int round = 0; changed && round < kMaxRounds; ++round) {
    simplify(kernel, block);
    eliminateDeadCode(kernel);
    changed = simplifyControlFlow(kernel);
    changed |= eliminateCommonSubexpressions(kernel);
  }
}

}  // namespace

void optimize(Kernel& kernel, std::optional<Dim3> block) {
  if (block) specializeBlock(kernel, *block);
  cleanUp(kernel, block);

  // Unrolling makes the indices of local arrays constant, and promoting those shrinks the loops further out.
  for (int round = 0; round < kMaxRounds && (promoteLocals(kernel) || unrollLoops(kernel, block)); ++round) {
    cleanUp(kernel, block);
  }

  if (resolveSpaces(kernel)) cleanUp(kernel, block);
  if (forwardLoads(kernel)) cleanUp(kernel, block);
  for (int round = 0; round < kMaxRounds && convertIfs(kernel); ++round) cleanUp(kernel, block);
  hoistInvariants(kernel);
  if (hoistLoads(kernel)) hoistInvariants(kernel);
  eliminateCommonSubexpressions(kernel);
  eliminateDeadCode(kernel);
}

void specializeBlock(Kernel& kernel, Dim3 block) {
  walk(kernel, kernel.body, [&](OpId id) {
    Op& op = kernel[id];
    if (op.opcode == Opcode::BlockDim || (op.opcode == Opcode::ThreadId && block[op.immediate] == 1)) {
      op.immediate = op.opcode == Opcode::BlockDim ? block[op.immediate] : 0;
      op.opcode = Opcode::Constant;
    }
  });
}

}  // namespace rewarp::transform
