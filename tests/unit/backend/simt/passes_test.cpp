#include "backend/simt/exit_early.h"
#include "backend/simt/form_thread_loops.h"
#include "backend/simt/lane_drift.h"
#include "backend/simt/linearize_threads.h"
#include "backend/simt/narrow_thread_loops.h"
#include "backend/simt/stripe_locals.h"
#include "tidied_pass_file.h"

namespace rewarp::simt {
namespace {

using ir::Kernel;

constexpr uint32_t kThreads = 128;

void checkFile(const std::string& name, const std::function<void(Kernel&)>& pass) {
  testing::checkTidiedPassFile("backend/simt/" + name, kThreads, pass);
}

TEST(Lowering, LinearizeThreads) {
  checkFile("linearize_threads", [](Kernel& kernel) { linearizeThreads(kernel, {16, 8}, true); });
}
TEST(Lowering, ExitEarly) { checkFile("exit_early", exitEarly); }
TEST(Lowering, StripeLocals) {
  checkFile("stripe_locals", [](Kernel& kernel) { stripeLocals(kernel, kThreads, kThreads); });
}
TEST(Lowering, FormThreadLoops) {
  checkFile("form_thread_loops", [](Kernel& kernel) { formThreadLoops(kernel, kThreads); });
}
TEST(Lowering, NarrowThreadLoops) { checkFile("narrow_thread_loops", narrowThreadLoops); }

bool drifts(const std::string& body) {
  const std::string text = "kernel k(%p: ptr, %n: i32) { %t = thread_id x %c = ult %t, %n " + body + " }";
  return lanesMeetOutOfStep(ir::parse(text).kernels[0], kThreads);
}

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
}  // namespace rewarp::simt
