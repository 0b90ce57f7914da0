#include <fmt/core.h>

#include <bit>
#include <cmath>

#include "fixtures.h"

namespace rewarp::testing {
namespace {

Result<Report> run(std::string_view text, const std::vector<Argument>& arguments, const Policy& policy,
                   const char* arch = "sm_80") {
  const auto model = *findBackend("ptx", {{"ptx-device", "model"}, {"arch", arch}});
  const Result<Pipeline> pipeline = compile(*Program::parse(text), model);
  return pipeline ? pipeline->dispatch(arguments, policy) : pipeline.problems();
}

Policy threads(uint32_t count, uint32_t blocks = 1) { return {.grid = Extent{blocks}, .block = Extent{count}}; }

/// y[k] = x[k] + 1 for four neighbours, in turn.
constexpr std::string_view kIncrements = R"(kernel k(%x: ptr, %y: ptr) {
  loop %i = i64 0 {
    %done = eq %i, i64 16 if %done { break }
    %p = ptradd %x, %i %v: i32 = load %p %w = add %v, i32 1 %q = ptradd %y, %i store %q, %w
    %j = add %i, i64 4 continue %j } })";

TEST(Model, OneKernelServesAlignedMisalignedAndOverlappingArrays) {
  const auto model = *findBackend("ptx", {{"ptx-device", "model"}});
  const Pipeline pipeline = *compile(*Program::parse(kIncrements), model);
  std::vector<int> x{10, 20, 30, 40}, y(4);
  ASSERT_EQ(errorOf(pipeline.dispatch({x, y}, threads(1))), "");
  EXPECT_THAT(y, ElementsAre(11, 21, 31, 41));

  alignas(16) int both[8] = {5};
  ASSERT_EQ(errorOf(pipeline.dispatch({std::span(both).first(4), std::span(both).subspan(1, 4)}, threads(1))), "");
  EXPECT_THAT(both, ElementsAre(5, 6, 7, 8, 9, 0, 0, 0));
  ASSERT_EQ(errorOf(pipeline.dispatch({std::span(both), std::span(both).subspan(4)}, threads(1))), "");
  EXPECT_THAT(both, ElementsAre(5, 6, 7, 8, 6, 7, 8, 9));
}

TEST(Model, AnUnalignedAccessIsNeitherGuardedNorCopied) {
  std::vector<uint8_t> bytes{0, 1, 2, 3, 4, 0, 0, 0, 0, 0};
  ASSERT_EQ(errorOf(run(R"(kernel k(%p: ptr) { shared $s size 4 align 4
      %s = address $s %a = ptradd %p, i64 1 %v: i32 = load %a align 1 store %s, %v barrier
      %t = thread_id x %first = eq %t, i32 0
      %w: i32 = load %s if %first { %b = ptradd %p, i64 5 store %b, %w align 1 } barrier })",
                        {bytes}, threads(1))),
            "");
  EXPECT_THAT(bytes, ElementsAre(0, 1, 2, 3, 4, 1, 2, 3, 4, 0));
}

TEST(Model, AGuardedLoadMayReplaceItsOwnAddress) {
  std::vector<uint64_t> cells(2);
  ASSERT_EQ(errorOf(run(R"(kernel k(%p: ptr, %n: i32) { store %p, %p
      %end: ptr = loop %i = i32 0, %q = %p {
        %done = eq %i, %n if %done { break %q }
        %follows = ult %i, i32 100 %r: ptr = if %follows { %next: ptr = load %q yield %next } else { yield null }
        %j = add %i, i32 1 continue %j, %r }
      %same = eq %end, %p %bit: i64 = zext %same %out = ptradd %p, i64 8 store %out, %bit })",
                        {cells, 7}, threads(1))),
            "");
  EXPECT_EQ(cells[1], 1);
}

TEST(Model, LanesThatLeaveALoopTogetherAreActiveTogether) {
  std::vector<uint32_t> masks(8);
  for (const char* arch : {"sm_60", "sm_80"}) {
    ASSERT_EQ(errorOf(run(R"(kernel k(%out: ptr) { %t = thread_id x %turn = urem %t, i32 3
        %mask: i32 = loop %i = i32 0 {
          %leaves = eq %i, %turn if %leaves { %m = active_mask break %m }
          %j = add %i, i32 1 continue %j }
        %w: i64 = zext %t %o = shl %w, i64 2 %p = ptradd %out, %o store %p, %mask })",
                          {masks}, threads(8), arch)),
              "");
    EXPECT_THAT(masks, ElementsAre(0x49, 0x92, 0x24, 0x49, 0x92, 0x24, 0x49, 0x92));
  }
}

TEST(Model, AtomicsWorkOnNeighbouringBytesAndOnLocalMemory) {
  for (const char* arch : {"sm_60", "sm_70"}) {
    std::vector<uint8_t> counts(5);
    const auto result = run(R"(kernel k(%counts: ptr) { local $l size 4 align 4
        %t = thread_id x %l = address $l store %l, i32 1 %old = atomic_add %l, i32 1 relaxed %two: i8 = load %l
        %n = urem %t, i32 5 %o: i64 = zext %n %p = ptradd %counts, %o %x = atomic_add %p, %two relaxed })",
                            {counts}, threads(52), arch);
    ASSERT_EQ(errorOf(result), "");
    EXPECT_THAT(counts, ElementsAre(22, 22, 20, 20, 20));
    EXPECT_THAT(result->warnings, ElementsAre());
  }
}

TEST(Model, BarriersBeyondSixteenGetFreeNumbers) {
  std::vector<int> out(128);
  const auto result = run(R"(kernel k(%out: ptr) { shared $s size 512 align 4
      %t = thread_id x %s = address $s %w: i64 = zext %t %o = shl %w, i64 2 %p = ptradd %s, %o store %p, %t
      %pair = lshr %t, i32 6 %number = add %pair, i32 40 named_barrier %number, i32 64
      %u = xor %o, i64 128 %q = ptradd %s, %u %v: i32 = load %q %r = ptradd %out, %o store %r, %v })",
                          {out}, threads(128));
  ASSERT_EQ(errorOf(result), "");
  EXPECT_THAT(result->warnings, ElementsAre());
  for (int i = 0; i < 128; ++i) EXPECT_EQ(out[i], i ^ 32);
}

/// The model's approximations are exact, so this bounds what the code around them adds to a GPU's error.
TEST(Model, ExpAndTanhAddLittleToTheApproximations) {
  for (const auto& [name, limit] : {std::pair("exp", 110.0), std::pair("tanh", 1.0), std::pair("tanh", 12.0)}) {
    std::vector<float> x(100 * 256);
    for (size_t i = 0; i < x.size(); ++i) x[i] = static_cast<float>(limit * (2.0 * i / x.size() - 1));
    std::vector<float> y = x;
    const std::string text = fmt::format(
        "kernel k(%y: ptr) {{ %t = thread_id x %b = block_id x %c = mul %b, i32 256 %i = add %c, %t %w: i64 = zext %i "
        "%o = shl %w, i64 2 %p = ptradd %y, %o %v: f32 = load %p %r = {} %v store %p, %r }}",
        name);
    ASSERT_EQ(errorOf(run(text, {y}, threads(256, 100))), "");
    for (size_t i = 0; i < x.size(); ++i) {
      const auto exact = static_cast<float>(name[0] == 'e' ? std::exp(double{x[i]}) : std::tanh(double{x[i]}));
      ASSERT_LE(std::abs(int64_t{std::bit_cast<int32_t>(y[i])} - std::bit_cast<int32_t>(exact)), 2) << name << x[i];
    }
  }
}

TEST(Model, AFailedBlockDoesNotHangAGridBarrier) {
  const auto result = run("kernel k() { %b = block_id x %fails = eq %b, i32 1 if %fails { trap null } grid_barrier }",
                          {}, threads(32, 3));
  EXPECT_EQ(result.error().code, "assertion_failed");
}

TEST(Model, ReportsAFaultAtTheSourcesLine) {
  std::vector<int> out(1);
  const auto result = run("file \"a.cu\" kernel k(%p: ptr) at 0:1 { %q = ptradd %p, i64 64 store %q, i32 1 at 0:9:3 }",
                          {out}, threads(1));
  EXPECT_THAT(errorOf(result), HasSubstr("out_of_bounds: in the PTX"));
  EXPECT_EQ(result.error().location.line, 9);
}

TEST(Model, HasTheSharedMemoryOfItsArchitecture) {
  Policy policy = threads(1);
  policy.sharedBytes = 70 << 10;
  constexpr std::string_view kText =
      "kernel k() { dynamic_shared $s align 4 %s = address $s %p = ptradd %s, i64 71676 store %p, i32 1 volatile }";
  EXPECT_EQ(errorOf(run(kText, {}, policy, "sm_70")), "");
  EXPECT_EQ(run(kText, {}, policy, "sm_75").error().kind, Problem::Kind::Unsupported);
}

}  // namespace
}  // namespace rewarp::testing
