#include "analysis/ranges.h"

#include <gtest/gtest.h>

#include <random>

#include "analysis/range_arithmetic.h"
#include "ir/evaluate.h"
#include "ir/text.h"
#include "ir/walk.h"

namespace rewarp::analysis {
namespace {

using namespace ir;

/// The range of %r.
Range rangeIn(const std::string& before, const std::string& after = "", std::optional<Dim3> block = std::nullopt) {
  const Program program = parse("kernel k(%n: i32) { %t = thread_id x " + before + " store null, %r " + after + " }");
  const Kernel& kernel = program.kernels[0];
  Range range;
  walk(kernel, kernel.body, [&](OpId id) {
    if (kernel[id].opcode == Opcode::Store) range = Ranges(kernel, block).of(kernel[id].operands[1]);
  });
  return range;
}

TEST(Ranges, FollowTheLaunch) {
  EXPECT_EQ(rangeIn("%r = mul %t, i32 12"), (Range{0, 12276, 2}));
  EXPECT_EQ(rangeIn("%r = add %t, i32 5", "", Dim3{48}), (Range{5, 52, 0}));
  EXPECT_EQ(rangeIn("%r = sub %t, i32 1"), (Range{0, UINT32_MAX, 0}));
  EXPECT_EQ(rangeIn("%c = eq %t, %n %r: i32 = if %c { yield i32 8 } else { yield i32 24 }"), (Range{8, 24, 3}));
}

TEST(Ranges, BoundACounterOnlyIfItCannotWrap) {
  const auto counter = [](const std::string& end, const std::string& step) {
    return rangeIn("loop %r = i32 0 {",
                   "%done = sle " + end + ", %r if %done { break } %next = add %r, " + step + " continue %next }");
  };
  EXPECT_EQ(counter("i32 64", "i32 4"), (Range{0, 64, 2}));
  EXPECT_EQ(counter("%n", "i32 1"), (Range{0, INT32_MAX, 0}));
  EXPECT_EQ(counter("%n", "i32 4"), (Range{0, UINT32_MAX - 3, 2}));
}

TEST(Ranges, HoldEveryResult) {
  std::mt19937_64 random(1);
  for (size_t row = 0; row < std::size(kOpTable); ++row) {
    const auto opcode = static_cast<Opcode>(row);
    const OpInfo& info = infoOf(opcode);
    if (!has(opcode, Pure) || info.operands.size() > 2 || !info.operands.starts_with('T') ||
        !belongsTo(Type::I32, info.t))
      continue;
    for (int trial = 0; trial < 4000; ++trial) {
      const Type type = trial % 2 == 0 ? Type::I8 : Type::I64;
      Type result = fixedType(info.result[0]).value_or(type);
      if (info.result == "U") result = opcode == Opcode::Trunc ? Type::I1 : Type::I64;
      if (info.result == "U" && (type == result || !belongsTo(result, info.u) || opcode == Opcode::Bitcast)) continue;
      const auto any = [&] {
        const uint64_t bits = random() >> random() % 64;
        return (random() % 4 == 0 ? -bits : bits) & allOnes(type);
      };
      const uint64_t values[] = {any(), any()};
      const Range ranges[] = {join(exactly(values[0], type), exactly(any(), type)),
                              join(exactly(values[1], type), exactly(any(), type))};
      const Range range = transfer(opcode, type, result, {ranges, info.operands.size()});
      ASSERT_EQ(join(range, exactly(evaluate(opcode, type, result, values[0], values[1]), result)), range) << info.name;
    }
  }
}

}  // namespace
}  // namespace rewarp::analysis
