#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "backend/registry/registry.h"
#include "interpreter/interpreter.h"
#include "ir/text.h"
#include "ir/verify.h"
#include "random_kernel.h"
#include "support/environment.h"
#include "support/files.h"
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

using Output = std::vector<uint64_t>;

uint64_t setting(const char* name, uint64_t usual) {
  const std::optional<std::string> text = environmentVariable(name);
  return text ? std::stoull(*text) : usual;
}

/// Stops at the first kernel that makes `check` throw.
void forRandomKernels(uint64_t usualCount, const std::function<void(const RandomKernel&)>& check) {
  const uint64_t first = setting("REWARP_RANDOM_SEED", 1);
  const uint64_t count = setting("REWARP_RANDOM_COUNT", usualCount);
  for (uint64_t seed = first; seed - first < count; ++seed) {
    const RandomKernel test(seed);
    try {
      check(test);
    } catch (const std::exception& error) {
      FAIL() << ir::print(test.program)
             << fmt::format("REWARP_RANDOM_SEED={}, grid {}x{}x{}, block {}x{}x{}, count {}: {}", seed, test.grid.x,
                            test.grid.y, test.grid.z, test.block.x, test.block.y, test.block.z, test.count,
                            error.what());
    }
  }
}

void requireEqual(const Output& actual, const Output& expected, std::string_view who) {
  const auto [got, wanted] = std::ranges::mismatch(actual, expected);
  if (got == actual.end()) return;
  throw std::runtime_error(fmt::format("{} gives {:#018x} for {:#018x} in the word at byte {} of the output", who, *got,
                                       *wanted, 8 * (got - actual.begin())));
}

Output interpret(const RandomKernel& test, const ir::Program& program, std::string_view who = "the original",
                 uint64_t schedule = 0) {
  std::vector<Diagnostic> faults = ir::verify(program);
  Output output = test.outputOf([&](const runtime::Launch& launch) {
    if (faults.empty())
      faults = interpreter::interpret(program, program.kernels[0], launch, {.seed = schedule}).diagnostics;
  });
  if (!faults.empty()) throw std::runtime_error(fmt::format("{} has {}: {}", who, faults[0].code, faults[0].message));
  return output;
}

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

void compareCpu(const RandomKernel& test, bool optimize) {
  static const TemporaryDirectory cache;
  setenv("REWARP_CACHE_DIR", cache.path().c_str(), 1);
  const auto program = std::make_shared<const ir::Program>(test.program);
  const auto pipeline = registry::findBackend("cpu").createPipeline(program, 0, {.optimize = optimize});
  requireEqual(test.outputOf([&](const runtime::Launch& launch) { pipeline->run(launch); }), interpret(test, *program),
               "the CPU");
}

TEST(RandomKernels, RunAlikeOnTheCpu) {
  forRandomKernels(24, [](const RandomKernel& test) { compareCpu(test, true); });
}

TEST(RandomKernels, RunAlikeOnTheCpuUnoptimised) {
  forRandomKernels(8, [](const RandomKernel& test) { compareCpu(test, false); });
}

}  // namespace
}  // namespace rewarp::testing
