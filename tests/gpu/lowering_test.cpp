#include <gmock/gmock.h>

#include "backend/portable/converge.h"
#include "backend/portable/serialize_threads.h"
#include "backend/portable/split_wide_integers.h"
#include "backend/portable/widen_narrow_integers.h"
#include "differential.h"
#include "interpreter/interpreter.h"
#include "ir/text.h"
#include "ir/verify.h"
#include "ir/walk.h"
#include "transform/expand_missing_ops.h"
#include "transform/optimize.h"
#include "transform/promote_locals.h"

namespace rewarp::testing {
namespace {

using ir::Opcode;

bool hasGridBarrier(const ir::Kernel& kernel) {
  return ir::anyOp(kernel, kernel.body, [](const ir::Op& op) { return op.opcode == Opcode::GridBarrier; });
}

void converge(RandomKernel& test) {
  ir::Kernel& kernel = test.program.kernels[0];
  transform::optimize(kernel, test.block);
  test.block = portable::converge(kernel, test.block, {1024, 1024, 64});
  transform::promoteLocals(kernel);
  // Idle threads compute with whatever their slots hold.
  ir::walk(kernel, kernel.body, [&](ir::OpId id) {
    if (kernel[id].opcode == Opcode::Undef) kernel[id].opcode = Opcode::Constant;
  });
}

/// The interpreter also finds the races and the divergent barriers that a driver might let pass.
TEST(PortableLowering, ConvergingKeepsTheBytesAndLeavesPlainBarriers) {
  forRandomKernels(40, [](RandomKernel test) {
    const ir::Kernel& kernel = test.program.kernels[0];
    if (hasGridBarrier(kernel)) return;
    const Output expected = interpret(test, test.program);
    converge(test);
    const auto meetsOtherwise = [](const ir::Op& op) {
      return op.has(ir::WarpWide | ir::BlockWide) && op.opcode != Opcode::Barrier;
    };
    if (ir::anyOp(kernel, kernel.body, meetsOtherwise)) throw std::runtime_error("a warp op is left");
    requireEqual(interpret(test, test.program, "the converged kernel"), expected, "the converged kernel");
  });
}

TEST(PortableLowering, OneThreadGivesTheBytesOfItsBlock) {
  forRandomKernels(40, [](RandomKernel test) {
    if (hasGridBarrier(test.program.kernels[0])) return;
    const Output expected = interpret(test, test.program);
    converge(test);
    portable::serializeThreads(test.program.kernels[0], test.block);
    const Output actual = test.outputOf([&](runtime::Launch launch) {
      launch.block = {};
      const auto faults = interpreter::interpret(test.program, test.program.kernels[0], launch, {}).diagnostics;
      if (!faults.empty()) throw std::runtime_error("the one thread has a fault: " + faults[0].message);
    });
    requireEqual(actual, expected, "the one thread");
  });
}

TEST(PortableLowering, ABarrierMayDependOnAUniformValueFromWhereThreadsPart) {
  ir::Program program = ir::parse(R"(kernel k(%p: ptr, %n: i32) {
    %t = thread_id x %c = ult %t, i32 32
    %r: i1 = if %c { sync_warp i32 -1 %v: i32 = load %p %many = ult %n, %v yield %many }
             else { loop { store %p, %t continue } unreachable }
    if %r { store %p, %t barrier }
    store %p, %n
  })");
  ir::Kernel& kernel = program.kernels[0];
  portable::serializeThreads(kernel, portable::converge(kernel, {64}, {1024, 1024, 64}));
  EXPECT_THAT(ir::verify(program), ::testing::IsEmpty());
  EXPECT_FALSE(ir::anyOpHas(kernel, kernel.body, ir::WarpWide | ir::BlockWide));
}

TEST(PortableLowering, SplittingLeavesAConversionToSixteenBitsWellTyped) {
  ir::Program program =
      ir::parse("kernel k(%p: ptr, %x: i64) { %h: f16 = stof %x %c = feq %h, f16 1 if %c { store %p, %h } }");
  portable::splitWideIntegers(program.kernels[0]);
  EXPECT_THAT(ir::verify(program), ::testing::IsEmpty());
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
