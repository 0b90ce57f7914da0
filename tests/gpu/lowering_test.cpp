#include <gtest/gtest.h>

#include "backend/portable/converge.h"
#include "backend/portable/driver_faults.h"
#include "backend/portable/split_wide_integers.h"
#include "backend/portable/widen_narrow_integers.h"
#include "differential.h"
#include "ir/text.h"
#include "ir/walk.h"
#include "transform/expand_missing_ops.h"
#include "transform/optimize.h"
#include "transform/promote_locals.h"

namespace rewarp::testing {
namespace {

using ir::Opcode;

/// The interpreter also finds the races and the divergent barriers that a driver might let pass.
TEST(PortableLowering, ConvergingKeepsTheBytesAndLeavesPlainBarriers) {
  forRandomKernels(40, [](RandomKernel test) {
    ir::Kernel& kernel = test.program.kernels[0];
    if (ir::anyOp(kernel, kernel.body, [](const ir::Op& op) { return op.opcode == Opcode::GridBarrier; })) return;
    const Output expected = interpret(test, test.program);
    transform::optimize(kernel, test.block);
    test.block = portable::converge(kernel, test.block, {1024, 1024, 64}).block;
    transform::promoteLocals(kernel);
    ir::walk(kernel, kernel.body, [&](ir::OpId id) {
      ir::Op& op = kernel[id];
      // Idle threads compute with whatever their slots hold.
      if (op.opcode == Opcode::Undef) op.opcode = Opcode::Constant;
      if (op.has(ir::WarpWide | ir::BlockWide) && op.opcode != Opcode::Barrier)
        throw std::runtime_error("a warp op is left");
    });
    requireEqual(interpret(test, test.program, "the converged kernel"), expected, "the converged kernel");
  });
}

TEST(PortableLowering, OnlyUsualShapesOfBarriersArePlain) {
  const auto isPlain = [](const std::string& body) {
    return portable::barriersArePlain(ir::parse("kernel k(%c: i1, %p: ptr) {" + body + "}").kernels[0]);
  };
  EXPECT_TRUE(isPlain("if %c { exit } barrier if %c { if %c { store %p, %p } exit }"));
  EXPECT_TRUE(isPlain("loop { if %c { break } barrier loop { if %c { break } continue } barrier continue } barrier"));
  EXPECT_FALSE(isPlain("if %c { barrier }"));
  EXPECT_FALSE(isPlain("if %c { exit } loop { if %c { break } barrier continue }"));
  EXPECT_FALSE(isPlain("if %c { store %p, %p exit } barrier"));
  EXPECT_FALSE(isPlain("loop { if %c { break } barrier continue } loop { if %c { break } barrier continue }"));
  EXPECT_FALSE(isPlain("if %c { if %c { store %p, %p } exit } barrier"));
  EXPECT_FALSE(isPlain("loop { if %c { break } barrier if %c { exit } continue }"));
  EXPECT_FALSE(isPlain("loop { if %c { break } loop { if %c { break } barrier continue } continue }"));
}

TEST(PortableLowering, WordsGiveTheBytesOfOtherIntegers) {
  forRandomKernels(40, [](RandomKernel test) {
    const Output expected = interpret(test, test.program);
    ir::Kernel& kernel = test.program.kernels[0];
    portable::widenNarrowIntegers(kernel);
    transform::expandMissingOps(kernel,
                                [](Opcode opcode) { return opcode == Opcode::SMulHigh || opcode == Opcode::UMulHigh; });
    portable::splitWideIntegers(kernel);
    requireEqual(interpret(test, test.program, "the split kernel"), expected, "the split kernel");
  });
}

}  // namespace
}  // namespace rewarp::testing
