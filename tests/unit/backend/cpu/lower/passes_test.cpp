#include "backend/cpu/lower/exit_early.h"
#include "backend/cpu/lower/form_thread_loops.h"
#include "backend/cpu/lower/interchange_strided_loops.h"
#include "backend/cpu/lower/lane_drift.h"
#include "backend/cpu/lower/linearize_threads.h"
#include "backend/cpu/lower/lower.h"
#include "backend/cpu/lower/merge_blocks.h"
#include "backend/cpu/lower/narrow_thread_loops.h"
#include "backend/cpu/lower/prefetch_ahead.h"
#include "backend/cpu/lower/split_inductions.h"
#include "backend/cpu/lower/split_rows.h"
#include "backend/cpu/lower/stripe_locals.h"
#include "ir/walk.h"
#include "pass_file.h"
#include "transform/eliminate_common_subexpressions.h"
#include "transform/eliminate_dead_code.h"
#include "transform/simplify.h"

namespace rewarp::cpu {
namespace {

using ir::Kernel;

constexpr uint32_t kThreads = 128;

void checkFile(const std::string& name, const std::function<void(Kernel&)>& pass) {
  testing::checkPassFile("backend/cpu/lower/" + name, [&](Kernel& kernel) {
    pass(kernel);
    transform::simplify(kernel, Dim3{kThreads});
    transform::eliminateCommonSubexpressions(kernel);
    transform::eliminateDeadCode(kernel);
  });
}

TEST(Lowering, LinearizeThreads) {
  checkFile("linearize_threads", [](Kernel& kernel) { linearizeThreads(kernel, {16, 8}, true); });
}
TEST(Lowering, MergeBlocks) {
  checkFile("merge_blocks", [](Kernel& kernel) { mergeBlocks(kernel, 32, 4); });
}
TEST(Lowering, ExitEarly) { checkFile("exit_early", exitEarly); }
TEST(Lowering, SplitInductions) { checkFile("split_inductions", splitInductions); }
TEST(Lowering, InterchangeStridedLoops) {
  checkFile("interchange_strided_loops", [](Kernel& kernel) { interchangeStridedLoops(kernel, kThreads); });
}
TEST(Lowering, PrefetchAhead) {
  checkFile("prefetch_ahead", [](Kernel& kernel) { prefetchAhead(kernel, kThreads); });
}
TEST(Lowering, SplitRows) {
  checkFile("split_rows", [](Kernel& kernel) { splitRows(kernel, kThreads, Machine{}); });
}
TEST(Lowering, StripeLocals) {
  checkFile("stripe_locals", [](Kernel& kernel) { stripeLocals(kernel, kThreads, kThreads); });
}
TEST(Lowering, FormThreadLoops) {
  checkFile("form_thread_loops", [](Kernel& kernel) { formThreadLoops(kernel, kThreads); });
}
TEST(Lowering, NarrowThreadLoops) { checkFile("narrow_thread_loops", narrowThreadLoops); }

ir::Program kernelWith(const std::string& body) {
  return ir::parse("kernel k(%p: ptr, %n: i32) { %t = thread_id x %c = ult %t, %n " + body + " }");
}

/// Only the resumable form has a loop that these kernels do not.
bool becomesResumable(const std::string& body) {
  ir::Program program = kernelWith(body);
  Kernel& kernel = program.kernels[0];
  lower(kernel, {.block = {kThreads}});
  EXPECT_TRUE(ir::verify(program).empty());
  return ir::anyOp(kernel, kernel.body, [](const ir::Op& op) { return op.opcode == ir::Opcode::Loop; });
}

TEST(Lowering, KeepsTheResumableFormForKernelsThatNeedIt) {
  EXPECT_FALSE(becomesResumable("if %c { barrier store %p, %t }"));
  EXPECT_TRUE(becomesResumable("if %c { barrier } store %p, %t"));
  EXPECT_FALSE(becomesResumable("if %c { sync_warp i32 -1 } store %p, %t"));
  EXPECT_TRUE(becomesResumable("if %c { store %p, %t sync_warp i32 -1 } else { sync_warp i32 -1 store %p, %n }"));
  EXPECT_FALSE(becomesResumable("%half = lshr %t, i32 6 named_barrier %half, i32 64 grid_barrier store %p, %t"));
  EXPECT_TRUE(becomesResumable("if %c { named_arrive i32 1, i32 128 } else { named_barrier i32 1, i32 128 }"));
}

bool drifts(const std::string& body) { return lanesMeetOutOfStep(kernelWith(body).kernels[0], kThreads); }

/// A loop whose test comes first.
std::string until(const std::string& limit, const std::string& body) {
  return "loop %i = i32 0 { %done = ule " + limit + ", %i if %done { break } %next = add %i, i32 1 " + body +
         " continue %next } ";
}

TEST(Lowering, FindsLanesThatMeetOutOfStep) {
  const std::string sync = " sync_warp i32 -1 ";
  EXPECT_TRUE(drifts(until("%n", "%turn = eq %i, %t if %turn {" + sync + "}")));
  EXPECT_TRUE(drifts(until("%n", "if %c { continue %next }" + sync)));
  EXPECT_TRUE(drifts(until("%t", sync) + sync));
  EXPECT_TRUE(drifts("loop {" + sync + "if %c { break } continue }" + sync));
  EXPECT_TRUE(drifts("%any = ne %n, i32 0 if %any { if %c {" + sync + "} }" + sync));
  EXPECT_TRUE(drifts("block ^b { if %c { break ^b }" + sync + "}" + sync));
  EXPECT_TRUE(drifts("%m = active_mask if %c { sync_warp %m } else {" + sync + "}"));
  EXPECT_TRUE(drifts("%odd: i1 = trunc %t " + until("%n", "if %odd { sync_warp i32 65535 }")));
}

TEST(Lowering, LeavesOrdinaryWarpOpsInStep) {
  const std::string sync = " sync_warp i32 -1 ";
  EXPECT_FALSE(drifts(until("%t", sync)));
  EXPECT_FALSE(drifts(until("%t", sync) + "barrier" + sync));
  EXPECT_FALSE(drifts(until("%t", "store %p, %i") + sync + sync));
  EXPECT_FALSE(drifts("%warp = lshr %t, i32 5 " + until("%warp", sync) + sync));
  EXPECT_FALSE(drifts("%first = ult %t, i32 32 " + until("%n", sync + "barrier if %first {" + sync + "}")));
  EXPECT_FALSE(drifts("%low = ult %t, i32 16 " + until("%n", "if %low { sync_warp i32 65535 }")));
  EXPECT_FALSE(drifts(until("%t", "%m = active_mask sync_warp %m") + sync));
  EXPECT_FALSE(drifts("%m = ballot i32 -1, %c " + until("%n", "if %c { sync_warp %m }") + sync));
  EXPECT_FALSE(drifts("%m = match_any i32 -1, %t %size = popcount %m " + until("%size", "sync_warp %m") + sync));
  EXPECT_FALSE(
      drifts("%at = and %t, i32 24 %m = shl i32 255, %at %b = block_id x %base = shl %b, i32 7 "
             "%all = add %base, %t %tile = lshr %all, i32 3 " +
             until("%tile", "sync_warp %m") + "sync_warp %m"));
}

}  // namespace
}  // namespace rewarp::cpu
