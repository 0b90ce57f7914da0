#include <gtest/gtest.h>

#include "analysis/provenance.h"
#include "analysis/uniformity.h"
#include "analysis/waiting.h"
#include "ir/text.h"
#include "ir/walk.h"

namespace rewarp::analysis {
namespace {

/// In `body`, %c varies between threads and %u does not.
ir::Kernel kernelOf(const std::string& body) {
  return ir::parse(
             "kernel k(%p: ptr, %q: ptr, %alone: ptr disjoint, %u: i1) { shared $s size 4 %s = address $s "
             "%t = thread_id x %c = ult %t, i32 5 " +
             body + " }")
      .kernels[0];
}

std::vector<ir::OpId> find(const ir::Kernel& kernel, ir::Opcode opcode) {
  std::vector<ir::OpId> found;
  ir::walk(kernel, kernel.body, [&](ir::OpId id) {
    if (kernel[id].opcode == opcode) found.push_back(id);
  });
  return found;
}

bool storedValueVaries(const std::string& body) {
  const ir::Kernel kernel = kernelOf(body);
  return Uniformity(kernel).varies(kernel[find(kernel, ir::Opcode::Store).at(0)].operands[1]);
}

TEST(Uniformity, SpreadsThroughDataAndControl) {
  EXPECT_FALSE(storedValueVaries("%r: i32 = load %p store %q, %r"));
  EXPECT_TRUE(storedValueVaries("%r: i32 = load %p volatile store %q, %r"));
  EXPECT_FALSE(storedValueVaries("%r: i32 = if %u { yield i32 1 } else { yield i32 2 } store %q, %r"));
  EXPECT_TRUE(storedValueVaries("%r: i32 = if %c { yield i32 1 } else { yield i32 2 } store %q, %r"));
}

TEST(Uniformity, KeepsACounterUniformInsideALoopThatThreadsLeaveApart) {
  const std::string head = "%r: i32 = loop %k = i32 0 { %done = eq %k, %t if %done { break %k } %next = add %k, i32 1 ";
  EXPECT_FALSE(storedValueVaries(head + "store %q, %k continue %next }"));
  EXPECT_TRUE(storedValueVaries(head + "continue %next } store %q, %r"));
  EXPECT_TRUE(storedValueVaries(head + "store %q, %k if %c { continue %k } continue %next }"));
}

TEST(Uniformity, CountsAnExitedThreadAsArrived) {
  const auto isConvergent = [](const std::string& body) {
    const ir::Kernel kernel = kernelOf(body);
    return Uniformity(kernel).isConvergent(find(kernel, ir::Opcode::Barrier).at(0));
  };
  EXPECT_TRUE(isConvergent("loop { if %c { exit } barrier continue }"));
  EXPECT_FALSE(isConvergent("loop { barrier if %c { break } continue }"));
}

TEST(Provenance, SeparatesOnlyWhatCannotOverlap) {
  const auto mayAlias = [](const std::string& body) {
    const ir::Kernel kernel = kernelOf("%loaded: ptr = load %p " + body);
    const std::vector<ir::OpId> stores = find(kernel, ir::Opcode::Store);
    return Provenance(kernel).mayAlias(kernel[stores.at(0)].operands[0], kernel[stores.at(1)].operands[0]);
  };
  EXPECT_TRUE(mayAlias("store %p, %t store %q, %t"));
  EXPECT_FALSE(mayAlias("store %p, %t store %alone, %t"));
  EXPECT_TRUE(mayAlias("store %loaded, %t store %alone, %t"));
  EXPECT_FALSE(mayAlias("store %loaded, %t store %s, %t"));
  EXPECT_TRUE(mayAlias("store %loaded, %s store %s, %t"));
  EXPECT_TRUE(mayAlias("%either = select %c, %p, %s store %either, %t store %s, %t"));
}

TEST(Provenance, FollowsAPointerThroughAStripedVariable) {
  const auto reachesAlone = [](const std::string& more) {
    const ir::Kernel kernel =
        ir::parse(
            "kernel k(%p: ptr, %alone: ptr disjoint) { striped $slot size 8 %slot = address $slot "
            "store %slot, %p " +
            more + " %back: ptr = load %slot store %back, i32 0 }")
            .kernels[0];
    const ir::Value back = kernel[find(kernel, ir::Opcode::Store).back()].operands[0];
    return Provenance(kernel).mayAlias(back, kernel.parameters[1].value);
  };
  EXPECT_FALSE(reachesAlone(""));
  EXPECT_TRUE(reachesAlone("store %slot, %alone"));
  EXPECT_TRUE(reachesAlone("store %slot, i64 64"));
  EXPECT_TRUE(reachesAlone("store %p, %slot"));
}

TEST(WaitingLoops, IncludeLocksAndFlagsButNotRetries) {
  const auto waits = [](const std::string& read, const std::string& leave = "%done") {
    return !findWaitingLoops(kernelOf("loop %seen = i32 0 { " + read + " %done = eq %v, %seen if " + leave +
                                      " { break } continue %v }"))
                .empty();
  };
  EXPECT_TRUE(waits("%v = atomic_cas %p, i32 0, i32 1 relaxed"));
  EXPECT_TRUE(waits("%v: i32 = load %p volatile"));
  EXPECT_FALSE(waits("%v = atomic_cas %p, %seen, %t relaxed"));
  EXPECT_FALSE(waits("%v: i32 = load %p volatile", "%c"));
  EXPECT_TRUE(waits("%turn = add %seen, %t %v = atomic_cas %p, %turn, %t relaxed"));
  EXPECT_TRUE(waits("%polled: i32 = load %p volatile store %s, %polled %v: i32 = load %s"));
}

TEST(WaitingLoops, IncludeOneThatContinuesPastItsOnlyWayOut) {
  const ir::Kernel kernel =
      kernelOf("loop { %v: i32 = load %p volatile %early = eq %v, i32 0 if %early { continue } break }");
  EXPECT_EQ(findWaitingLoops(kernel).size(), 1);
}

}  // namespace
}  // namespace rewarp::analysis
