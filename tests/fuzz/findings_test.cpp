// Inputs of each kind that once broke a target.

#include <gmock/gmock.h>

#include "ir/binary.h"
#include "ir/text.h"
#include "target.h"

namespace rewarp::fuzz {
namespace {

using testing::HasSubstr;

std::string outcomeOf(std::string_view target, std::string_view input) {
  return refusalOf(targetNamed(target), input).value_or("accepted");
}

TEST(Finding, ALayoutLiesWithinItsObject) {
  for (const char* parameter :
       {R"(ptr aggregate 48 layout "" [float32* count 4294967296])", R"(ptr aggregate 48 layout "" [void* offset 41])",
        R"(ptr layout "" [int8 offset 18446744073709551615 count 2])", R"(i32 layout "" [int64])",
        R"(i32 layout "" [void])"}) {
    EXPECT_EQ(outcomeOf("ir_text", std::string("kernel k(%p: ") + parameter + ") {}"),
              "the layout of parameter `p` does not fit it");
  }
  EXPECT_EQ(outcomeOf("ir_text", R"(global @g device size 8 layout "" [int32 count 3])"),
            "the layout does not fit the global");
  EXPECT_EQ(
      outcomeOf("ir_text", R"(kernel k(%p: ptr aggregate 48 layout "" [void* offset 40] [int8 offset 48 count 0]) {})"),
      "accepted");
}

TEST(Finding, AFenceHasAnAlignmentThatTextCanSpell) {
  ir::Program program = ir::parse("kernel k() { fence seq_cst }");
  ir::Kernel& kernel = program.kernels[0];
  kernel[kernel.body.ops[0]].access.alignment = 0;
  EXPECT_THAT(outcomeOf("ir_binary", ir::encode(program)), HasSubstr("`fence` needs a power of two"));
}

TEST(Finding, AFunctionOfAPtxFileIsNoBuiltin) {
  const auto calling = [](const std::string& name) {
    return outcomeOf("ptx_file", ".version 8.0 .extern .func " + name + "(); .entry k() { call " + name + "; }");
  };
  for (const char* name : {"__rewarp_atomic_add", "_Z15__rewarp_rejectv"}) {
    EXPECT_THAT(calling(name), HasSubstr("is reserved"));
  }
  for (const char* name : {"exp", "powf"}) EXPECT_THAT(calling(name), HasSubstr("is not defined"));
  for (const char* name : {"vprintf", "__assertfail", "malloc", "free"}) {
    EXPECT_THAT(calling(name), HasSubstr("is not declared as the system defines it"));
  }
}

TEST(Finding, AnIntegerIsShownWithAllItsDigits) {
  EXPECT_EQ(outcomeOf("expression", "-18446744073709551615"), "accepted");
  EXPECT_THAT(outcomeOf("spec", "tensors: {x: {dtype: int64, shape: [], init: {value: -9223372036854775809}}}"),
              HasSubstr("cannot hold -9223372036854775809"));
}

TEST(Finding, AProfileStaysWithinTheRangeOfDoubles) {
  const std::string header = "\n----\nOp Name,Task Duration(us)\n";
  EXPECT_THAT(outcomeOf("profile", header + "k,1e-320"), HasSubstr("no duration"));
  EXPECT_EQ(outcomeOf("profile", header + "k,1\n----\nratio\n1e308\n-1e308"), "accepted");
}

}  // namespace
}  // namespace rewarp::fuzz
