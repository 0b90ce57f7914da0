#include "backend/ascendc/simt/generate.h"

#include <gmock/gmock.h>

#include "ir/text.h"

namespace rewarp::ascendc {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

Operator port(const std::string& body, Dim3 block = {64}, uint32_t dynamicSharedBytes = 0) {
  return simt::generate(ir::parse("file \"k.cu\" kernel k(%x: ptr, %y: ptr, %n: i32) at 0:1 {" + body + "}"), block,
                        dynamicSharedBytes, true);
}

/// Defines %t, and %from and %to as the thread's words of the two tensors.
const std::string kOwnWords = R"(
  %t = thread_id x  %wide: i64 = zext %t  %offset = shl %wide, i64 2
  %from = ptradd %x, %offset  %to = ptradd %y, %offset
)";

TEST(AscendSimt, IndexesTensorsAndUsesTheChipsOwnFunctions) {
  const Operator result = port(kOwnWords + R"(
    %v: f32 = load %from  %e = exp %v
    %other = shuffle_xor i32 -1, %e, i32 4, i32 8
    %most = fmax %e, %other
    %old = atomic_fadd %to, %most relaxed)");
  for (const char* text : {"__launch_bounds__(64) void k_kernel(", "f32* x_", "= x_[v1];", "expf(", ", 4u, 8);",
                           "asc_shfl_xor(", "fmaxf(", "asc_atomic_add(y_ + v1, "})
    EXPECT_THAT(result.source, HasSubstr(text));
  EXPECT_THAT(result.source, Not(HasSubstr("asc_syncthreads")));
  EXPECT_FALSE(result.parameters[0].isWritten);
  EXPECT_TRUE(result.parameters[1].isWritten);
}

TEST(AscendSimt, PassesTheDataCacheOnlyForWhatAnotherBlockMayHaveWritten) {
  const std::string copy = "%a: i32 = load %x  %b: i32 = load %y  %sum = add %a, %b  store %to, %sum";
  const std::string fenced = port(kOwnWords + "fence seq_cst " + copy).source;
  EXPECT_THAT(fenced, HasSubstr("= *x_;"));
  EXPECT_THAT(fenced, HasSubstr("= *(volatile u32*)y_;"));
  EXPECT_THAT(port(kOwnWords + copy).source, Not(HasSubstr("volatile")));
}

TEST(AscendSimt, KeepsNamesFromBecomingCode) {
  const Operator result = simt::generate(ir::parse(R"(
    kernel "k(){}\0a#error"(%x: ptr name "*/;\0a#error") {
      shared $s size 4 align 4 name "[1];\0a#error"
      %s = address $s  %old = atomic_add %s, i32 1 relaxed  store %x, %old
    })"),
                                         {1}, 0, true);
  EXPECT_THAT(result.source, Not(HasSubstr("#error")));
  EXPECT_THAT(result.source, HasSubstr("void k_error_kernel("));
}

TEST(AscendSimt, RefusesWhatTheChipCannotRunAtItsLine) {
  const auto expectRefusal = [](const std::string& body, const char* code, const char* message, const char* fix,
                                uint32_t dynamicSharedBytes = 0) {
    try {
      port(body, {64}, dynamicSharedBytes);
      ADD_FAILURE() << "not refused: " << body;
    } catch (const Error& error) {
      const Diagnostic& diagnostic = error.diagnostics()[0];
      EXPECT_EQ(error.failure(), Failure::Unsupported) << diagnostic.message;
      EXPECT_EQ(diagnostic.code, code);
      EXPECT_THAT(diagnostic.message, HasSubstr(message));
      EXPECT_THAT(diagnostic.suggestedFix, HasSubstr(fix));
      EXPECT_EQ(diagnostic.location.line, 7) << diagnostic.message;
    }
  };
  expectRefusal("%v: f64 = load %x at 0:7  store %y, %v", "unsupported_op", "`double`", "0.5f");
  expectRefusal("grid_barrier at 0:7", "unsupported_op", "whole grid", "split");
  expectRefusal("%p = allocate i64 4 at 0:7", "unsupported_op", "heap", "workspace");
  expectRefusal("print %x, %y at 0:7", "unsupported_op", "`printf`", "remove");
  expectRefusal(
      "loop { %old = atomic_cas %x, i32 0, i32 1 relaxed at 0:7  %won = eq %old, i32 0  if %won { break } "
      "continue }",
      "unsupported_op", "spin lock", "one atomic");
  expectRefusal("shared $s size 8 align 8  %s = address $s  %old = atomic_add %s, i64 1 relaxed at 0:7 store %y, %old",
                "unsupported_op", "64-bit atomics in shared memory", "global memory");

  const std::string use = kOwnWords + R"(
    %s = address $s  %own = ptradd %s, %offset  store %own, %n  barrier  %v: i32 = load %s  store %to, %v)";
  expectRefusal("dynamic_shared $s align 4 at 0:7" + use, "exceeds_limit", "221185 bytes of shared", "tiles", 221185);
  EXPECT_THAT(port("dynamic_shared $s align 4" + use, {64}, 221184).source, HasSubstr("u32 s_[55296]"));
  expectRefusal("local $s size 1156 align 4 at 0:7" + use, "exceeds_limit", "1156 bytes of stack", "local arrays");
  EXPECT_THAT(port("local $s size 1152 align 4" + use).source, HasSubstr("u32 s_[288]"));
}

}  // namespace
}  // namespace rewarp::ascendc
