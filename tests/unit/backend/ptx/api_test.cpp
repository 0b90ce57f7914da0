#include "fixtures.h"

namespace rewarp::testing {
namespace {

using ::testing::Contains;
using ::testing::Field;
using ::testing::Not;
using Array = PtxLaunch::Array;

PtxOptions saxpyLaunch() {
  return {.launch = PtxLaunch{{4}, {256}, 0, {{"a", 2.5}, {"x", Array{4000}}, {"y", Array{4000}}, {"n", 1000}}}};
}

TEST(EmitPtx, WithoutALaunchAssumesNothing) {
  const PtxModule module = *emitPtx(saxpy(), {.arch = "sm_86"});
  EXPECT_THAT(module.text, HasSubstr(".target sm_86"));
  EXPECT_THAT(module.text, HasSubstr(".entry " + module.entry + "("));
  EXPECT_THAT(module.text, Not(HasSubstr(".reqntid")));
  EXPECT_THAT(module.text, Not(HasSubstr(".nc")));
  EXPECT_THAT(module.assumptions, ElementsAre());
  EXPECT_EQ(*emit(saxpy(), "ptx", {.arch = "sm_86"}), module.text);
}

TEST(EmitPtx, WithALaunchSaysWhatItAssumes) {
  const PtxModule module = *emitPtx(saxpy(), saxpyLaunch());
  EXPECT_THAT(module.assumptions, ElementsAre("a block is 256 x 1 x 1", "no array overlaps another"));
  EXPECT_THAT(module.text, HasSubstr(".reqntid 256, 1, 1"));
  EXPECT_EQ(module.statistics.byInstruction.at("ld.global.nc.b32"), 1);
  EXPECT_EQ(module.statistics.byInstruction.at("st.global.b32"), 1);
  // The Program has a product and a sum, and nobody may fuse them.
  EXPECT_EQ(module.statistics.byInstruction.at("mul.rn.f32"), 1);
  EXPECT_EQ(module.statistics.byInstruction.at("add.rn.f32"), 1);
}

constexpr std::string_view kFourWords = R"(kernel k(%p: ptr, %out: ptr) {
  %sum: i32 = loop %i = i64 0, %s = i32 0 {
    %done = eq %i, i64 16 if %done { break %s }
    %q = ptradd %p, %i %v: i32 = load %q %t = add %s, %v %j = add %i, i64 4 continue %j, %t }
  store %out, %sum })";

TEST(EmitPtx, EmitsAsGivenOrOptimised) {
  PtxOptions options{.launch = PtxLaunch{{1}, {1}, 0, {{"p", Array{16}}, {"out", Array{4}}}}};
  const PtxModule optimized = *emitPtx(Program::parse(kFourWords), options);
  EXPECT_EQ(optimized.statistics.byInstruction.at("ld.global.nc.v4.b32"), 1);
  EXPECT_FALSE(optimized.statistics.byInstruction.contains("bra"));
  EXPECT_THAT(optimized.assumptions, Contains("p is aligned to 16 bytes"));

  const PtxAudit audit = *auditPtx(Program::parse(kFourWords), options);
  EXPECT_THAT(audit.before, ElementsAre());
  EXPECT_THAT(audit.after, ElementsAre(Field(&PtxFinding::detail, "4 loads from `p` are one of 16 bytes")));

  options.optimize = false;
  const PtxModule given = *emitPtx(Program::parse(kFourWords), options);
  EXPECT_TRUE(given.statistics.byInstruction.contains("bra"));
  EXPECT_EQ(given.statistics.opsAfter, given.statistics.opsBefore);
}

TEST(EmitPtx, HasDistinctErrors) {
  const Problem unsupported =
      emitPtx(Program::parse(
                  "file \"a.cu\" kernel k() { named_barrier i32 15, i32 32 named_barrier i32 20, i32 32 at 0:7 }"))
          .error();
  EXPECT_EQ(unsupported.code, "unsupported_op");
  EXPECT_EQ(unsupported.kind, Problem::Kind::Unsupported);
  EXPECT_EQ(unsupported.location.line, 7);
  EXPECT_THAT(unsupported.suggestedFix, HasSubstr("cpu back end"));

  EXPECT_EQ(emitPtx(Program::parse("kernel k() { store %nothing }")).error().code, "invalid_ir");
  EXPECT_EQ(auditPtx(Program::decode("rubbish")).error().code, "invalid_binary");
  EXPECT_EQ(emitPtx(saxpy(), {.arch = "sm_52"}).error().code, "unknown_processor");
  EXPECT_EQ(emitPtx(saxpy(), {.block = Extent{2048}}).error().code, "invalid_launch");
  EXPECT_EQ(emitPtx(Program::parse("kernel k(%s: ptr aggregate 5000) {}")).error().code, "exceeds_limit");
}

TEST(EmitPtx, RefusesABadBinding) {
  const auto errorWith = [](const std::function<void(PtxLaunch&)>& change) {
    PtxOptions options = saxpyLaunch();
    change(*options.launch);
    EXPECT_EQ(auditPtx(saxpy(), options).error().code, "bad_binding");
    return errorOf(emitPtx(saxpy(), options));
  };
  EXPECT_THAT(errorWith([](PtxLaunch& launch) { launch.arguments.erase("y"); }), HasSubstr("nothing is given for `y`"));
  EXPECT_THAT(errorWith([](PtxLaunch& launch) { launch.arguments["z"] = 1; }), HasSubstr("no parameter `z`"));
  EXPECT_THAT(errorWith([](PtxLaunch& launch) { launch.arguments["x"] = 1; }), HasSubstr("`x` is of type ptr"));
  EXPECT_THAT(errorWith([](PtxLaunch& launch) { launch.arguments["n"] = 0.5; }), HasSubstr("`n` is of type i32"));
  EXPECT_THAT(errorWith([](PtxLaunch& launch) { launch.arguments["n"] = int64_t{1} << 40; }),
              HasSubstr("`n` is of type i32"));
}

TEST(EmitPtx, AUsersTextStaysText) {
  const PtxModule module = *emitPtx(Program::parse(
      R"(file "a\22\0a.entry b.cu" kernel "k\0a.entry \c3\a9"(%p: ptr name "x y") at 0:1 { store %p, i32 1 at 0:2 })"));
  EXPECT_EQ(module.entry, "k__entry___");
  EXPECT_THAT(module.text, Not(HasSubstr("\n.entry")));
  EXPECT_TRUE(std::ranges::all_of(module.text, [](char c) { return c > 0; }));
}

}  // namespace
}  // namespace rewarp::testing
