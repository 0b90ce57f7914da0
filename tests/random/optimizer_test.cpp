#include <gtest/gtest.h>

#include "differential.h"
#include "ir/text.h"
#include "transform/convert_ifs.h"
#include "transform/eliminate_common_subexpressions.h"
#include "transform/eliminate_dead_code.h"
#include "transform/forward_loads.h"
#include "transform/hoist_invariants.h"
#include "transform/hoist_loads.h"
#include "transform/optimize.h"
#include "transform/promote_locals.h"
#include "transform/simplify.h"
#include "transform/simplify_control_flow.h"
#include "transform/unroll_loops.h"

namespace rewarp::testing {
namespace {

TEST(RandomKernels, RoundTripThroughTextAndIgnoreTheSchedule) {
  forRandomKernels(40, [](const RandomKernel& test) {
    const std::string text = ir::print(test.program);
    const ir::Program parsed = ir::parse(text);
    if (ir::print(parsed) != text) throw std::runtime_error("the text changes");
    requireEqual(interpret(test, parsed, "the parsed text", 7), interpret(test, test.program), "the parsed text");
  });
}

TEST(RandomKernels, SurviveEachPass) {
  forRandomKernels(40, [](const RandomKernel& test) {
    using namespace transform;
    const std::pair<const char*, std::function<void(ir::Kernel&)>> passes[] = {
        {"simplifyControlFlow", simplifyControlFlow},
        {"unrollLoops", [&](ir::Kernel& kernel) { unrollLoops(kernel, test.block); }},
        {"hoistInvariants", hoistInvariants},
        {"simplify", [&](ir::Kernel& kernel) { simplify(kernel, test.block); }},
        {"eliminateCommonSubexpressions", eliminateCommonSubexpressions},
        {"hoistLoads", hoistLoads},
        {"forwardLoads", forwardLoads},
        {"promoteLocals", promoteLocals},
        {"convertIfs", convertIfs},
        {"eliminateDeadCode", eliminateDeadCode},
    };
    const Output expected = interpret(test, test.program);
    ir::Program program = test.program;
    for (const auto& [name, pass] : passes) {
      pass(program.kernels[0]);
      requireEqual(interpret(test, program, name), expected, name);
    }
  });
}

TEST(RandomKernels, SurviveTheOptimiser) {
  forRandomKernels(100, [](const RandomKernel& test) {
    const Output expected = interpret(test, test.program);
    for (const std::optional<Dim3> block : {std::optional<Dim3>(), std::optional(test.block)}) {
      ir::Program program = test.program;
      transform::optimize(program.kernels[0], block);
      const char* who = block ? "optimize for the block" : "optimize";
      requireEqual(interpret(test, program, who), expected, who);
      transform::simplifyControlFlow(program.kernels[0]);
      if (transform::simplifyControlFlow(program.kernels[0])) throw std::runtime_error("control flow never settles");
    }
  });
}

}  // namespace
}  // namespace rewarp::testing
