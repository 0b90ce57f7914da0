#include "backend/cpu/lower/gang.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "backend/cpu/lower/choose_gang.h"
#include "backend/cpu/lower/records.h"
#include "ir/text.h"
#include "ir/walk.h"

namespace rewarp::cpu {
namespace {

constexpr Machine kAvx2{.vectorBits = 256, .hasGather = true};

/// A thread loop, in which %i is the thread's i64 index and %own the address of its word of %p.
struct Loop {
  explicit Loop(const std::string& body, uint32_t threads = 256)
      : program(ir::parse(fmt::format("kernel k(%p: ptr disjoint, %q: ptr disjoint, %n: i32) {{ threads i32 {} {{ "
                                      "%t = thread_id x %i: i64 = zext %t %bytes = shl %i, i64 2 "
                                      "%own = ptradd %p, %bytes {} }} }}",
                                      threads, body))) {
    ir::walk(kernel, kernel.body, [&](ir::OpId id) {
      if (kernel[id].opcode == ir::Opcode::Threads) op = &kernel[id];
      if (kernel[id].opcode == ir::Opcode::Store) stored = kernel[id].operands[1];
    });
  }

  Shapes shapes(bool huge = false) const { return {kernel, op->regions[0], {32, 8}, ranges, huge}; }
  Gang gang() const { return chooseGang(kernel, *op, kAvx2, ranges, provenance, false).gang; }

  const ir::Program program;
  const ir::Kernel& kernel = program.kernels[0];
  const analysis::Ranges ranges{kernel, Dim3{256}};
  const analysis::Provenance provenance{kernel};
  const ir::Op* op = nullptr;
  ir::Value stored;
};

/// Describes the shape of %r.
std::string shapeOf(const std::string& body, bool huge = false) {
  const Loop loop(body + " store %q, %r");
  const Shape shape = loop.shapes(huge).of(loop.stored);
  if (!shape.isAffine()) return shape.irregular ? "irregular" : "vector";
  return fmt::format("{} over {}{}", shape.stride, shape.span, shape.exact ? "" : ", inexact");
}

TEST(Shapes, FollowLinearArithmetic) {
  EXPECT_EQ(shapeOf("%a = mul %t, i32 3 %r = sub %n, %a"), "-3 over 32");
  EXPECT_EQ(shapeOf("%r = mul %t, %n"), "vector");
  EXPECT_EQ(shapeOf("%r: i32 = load %own"), "irregular");
}

TEST(Shapes, SplitAGangIntoRows) {
  EXPECT_EQ(shapeOf("%r = lshr %t, i32 5"), "0 over 32");
  EXPECT_EQ(shapeOf("%r = udiv %t, i32 48"), "0 over 16");
  EXPECT_EQ(shapeOf("%r = and %t, i32 15"), "1 over 16");
  EXPECT_EQ(shapeOf("%r = urem %t, i32 12"), "vector");
  EXPECT_EQ(shapeOf("%a = add %t, i32 1 %r = lshr %a, i32 5"), "vector");
}

TEST(Shapes, KnowWhenAnIndexMayWrap) {
  EXPECT_EQ(shapeOf("%r = add %i, i64 1"), "1 over 32");
  EXPECT_EQ(shapeOf("%a = add %t, %n %r: i64 = sext %a"), "1 over 32, inexact");
  EXPECT_EQ(shapeOf("%a = add %t, %n %r: i64 = sext %a", true), "vector");
  EXPECT_EQ(shapeOf("%a = add %t, %n %w: i64 = sext %a %r = sub %w, %i"), "vector");
}

TEST(ChooseGang, SuitsTheLoop) {
  EXPECT_EQ(Loop("store %own, %t").gang(), (Gang{32, 8}));
  EXPECT_EQ(Loop("store %own, %t", 4).gang(), (Gang{4, 4}));
  EXPECT_EQ(Loop("%r = ballot i32 -1, true store %own, %r", 4).gang(), (Gang{32, 8}));
  EXPECT_EQ(Loop("%a: ptr = load %own %b: ptr = load %a %c: i32 = load %b store %q, %c").gang(), Gang{});
  EXPECT_EQ(Loop("%r: f32 = loop %k = i32 0, %sum = f32 0 { %done = eq %k, %n if %done { break %sum } "
                 "%v: f32 = load %own %more = fadd %sum, %v %next = add %k, i32 1 continue %next, %more } "
                 "store %own, %r")
                .gang(),
            (Gang{64, 8}));
}

TEST(ChooseGang, WalksFewRowsAtOnce) {
  const auto sumOfRow = [](const std::string& width) {
    return Loop("%row = mul %t, " + width +
                " %r: f32 = loop %k = i32 0, %sum = f32 0 { %done = eq %k, %n if %done { break %sum } "
                "%at = add %row, %k %wide: i64 = sext %at %offset = shl %wide, i64 2 %a = ptradd %q, %offset "
                "%v: f32 = load %a %more = fadd %sum, %v %next = add %k, i32 1 continue %next, %more } store %own, %r")
        .gang();
  };
  EXPECT_EQ(sumOfRow("%n"), (Gang{8, 8}));
  EXPECT_EQ(sumOfRow("i32 1024"), (Gang{8, 8}));
  EXPECT_EQ(sumOfRow("i32 1"), (Gang{64, 8}));
}

TEST(ChooseGang, KeepsAWarpTogetherWhereLanesMayMeet) {
  EXPECT_EQ(Loop("%a: ptr = load %own %b: ptr = load %a %c: i32 = load %b volatile store %q, %c").gang(),
            (Gang{32, 8}));
}

TEST(Records, NeedEveryFieldAndNoAccessBetween) {
  const auto grouped = [](const std::string& body) {
    const Loop loop("%x = ptradd %own, %bytes %y = ptradd %x, i64 4 " + body);
    return findRecordAccesses(loop.kernel, loop.op->regions[0], loop.shapes(), loop.provenance, false).size();
  };
  EXPECT_EQ(grouped("store %y, %t store %x, %n"), 2);
  EXPECT_EQ(grouped("store %y, %t"), 0);
  EXPECT_EQ(grouped("store %y, %t %v: i32 = load %q store %x, %v"), 2);
  EXPECT_EQ(grouped("store %y, %t %v: i32 = load %own store %x, %v"), 0);
}

}  // namespace
}  // namespace rewarp::cpu
