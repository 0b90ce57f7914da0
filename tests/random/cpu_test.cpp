#include <gtest/gtest.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <random>
#include <set>

#include "backend/cpu/backend.h"
#include "backend/cpu/emit.h"
#include "backend/cpu/lower/gang_cost.h"
#include "backend/cpu/lower/lower.h"
#include "backend/cpu/lower/merge_blocks.h"
#include "backend/cpu/tuning.h"
#include "differential.h"
#include "ir/text.h"
#include "ir/walk.h"
#include "support/files.h"

namespace rewarp::testing {
namespace {

using ir::Opcode;

/// The kernels that run at every width, and that must reach every path between them.
constexpr uint64_t kUsualCount = 40;

/// The empty name stands for this machine's own processor.
std::vector<std::string> processorsThatRunHere() {
  std::vector<std::string> names{""};
#ifdef __x86_64__
  names.emplace_back("x86-64");
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) names.emplace_back("x86-64-v3");
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl")) names.emplace_back("x86-64-v4");
#endif
  return names;
}

std::string nameOf(const ::testing::TestParamInfo<std::string>& info) {
  std::string name = info.param.empty() ? "host" : info.param;
  std::ranges::replace(name, '-', '_');
  return name;
}

/// Address space that nothing touches. A launch that lists it gets the code for huge buffers.
runtime::Buffer hugeBuffer() {
  static void* const memory = mmap(nullptr, cpu::kHugeBufferBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::runtime_error("there is no address space for a huge buffer");
  return {"huge", static_cast<std::byte*>(memory), cpu::kHugeBufferBytes};
}

void compareCpu(const RandomKernel& test, const std::string& processor, bool optimize,
                const runtime::Parameters& parameters = {}) {
  const TemporaryDirectory cache;
  setenv("REWARP_CACHE_DIR", cache.path().c_str(), 1);
  setenv("REWARP_CPU", processor.c_str(), 1);
  const auto program = std::make_shared<const ir::Program>(test.program);
  const Output expected = interpret(test, *program);
  const auto pipeline =
      cpu::createBackend()->createPipeline(program, 0, {.optimize = optimize, .parameters = parameters});
  const Output actual = test.outputOf([&](runtime::Launch launch) {
    std::vector<runtime::Buffer> buffers(launch.buffers.begin(), launch.buffers.end());
    if (test.besideHugeBuffer) buffers.push_back(hugeBuffer());
    launch.buffers = buffers;
    pipeline->run(launch);
  });
  requireEqual(actual, expected, "the CPU");
}

std::string emit(const RandomKernel& test, const std::string& processor, cpu::OutputKind output) {
  const cpu::Variant variant{.block = test.block, .huge = test.besideHugeBuffer, .disjoint = !test.outputsOverlap};
  return cpu::emitCode(test.program, 0, {.variant = variant, .processor = processor, .output = output});
}

/// What lowering did to a kernel. Each of its own ops has a line to itself, and the resumable form's have none.
std::set<std::string> loweringOf(const RandomKernel& test) {
  const ir::Kernel& original = test.program.kernels[0];
  ir::Kernel kernel = original;
  cpu::lower(kernel, {.block = test.block, .disjointParameters = !test.outputsOverlap});
  const auto has = [&](Opcode opcode, const auto& holds) {
    return ir::anyOp(kernel, kernel.body, [&](const ir::Op& op) { return op.opcode == opcode && holds(op); });
  };
  const auto any = [](const ir::Op&) { return true; };
  const auto isNew = [](const ir::Op& op) { return op.location.line == 0; };
  const auto wasInterchanged = [&](const ir::Op& loop) {
    return ir::anyOp(kernel, loop.regions[0], [](const ir::Op& op) { return op.opcode == Opcode::Threads; }) &&
           ir::anyOp(original, original.body, [&](const ir::Op& op) {
             return op.location == loop.location && op.opcode == Opcode::Loop &&
                    !ir::anyOpHas(original, op.regions[0], ir::BlockWide);
           });
  };
  const auto isNarrowed = [&](const ir::Op& loop) { return kernel.constant(loop.operands[0]) != test.block.count(); };

  std::set<std::string> facts;
  if (has(Opcode::Loop, isNew)) {
    facts.insert(has(Opcode::Backoff, any)      ? "resumable, for a loop that waits"
                 : has(Opcode::MatchAny, isNew) ? "resumable, for warp ops"
                                                : "resumable, for barriers");
  }
  if (has(Opcode::Loop, wasInterchanged)) facts.insert("interchanged");
  const auto stepsThroughRows = [&](const ir::Op& loop) {
    return ir::anyOp(original, original.body,
                     [&](const ir::Op& op) { return op.location == loop.location && ir::isDivision(op.opcode); });
  };
  if (has(Opcode::Loop, stepsThroughRows)) facts.insert("split into rows");
  if (has(Opcode::GridBarrier, any)) facts.insert("split into phases");
  if (ir::anyOp(original, original.body, [](const ir::Op& op) { return op.opcode == Opcode::NamedArrive; }))
    facts.insert("named barriers");
  if (has(Opcode::Prefetch, any)) facts.insert("prefetched");
  const auto onlyPrefetches = [&](const ir::Op& loop) {
    return !ir::anyOpHas(kernel, loop.regions[0], ir::Reads | ir::Writes) &&
           ir::anyOp(kernel, loop.regions[0], [](const ir::Op& op) { return op.opcode == Opcode::Prefetch; });
  };
  if (has(Opcode::Threads, onlyPrefetches)) facts.insert("prefetches separated");
  if (has(Opcode::Threads, isNarrowed)) facts.insert("narrowed");
  return facts;
}

TEST(RandomKernels, ReachEveryPathOfTheCpuBackEnd) {
  std::string seen;
  for (uint64_t seed = 1; seed <= kUsualCount; ++seed) {
    const RandomKernel test(seed);
    seen += emit(test, "x86-64-v3", cpu::OutputKind::Remarks);
    if (test.block.count() > 64) seen += emit(test, "x86-64-v4", cpu::OutputKind::Remarks);
    for (const std::string& fact : loweringOf(test)) seen += fact + "\n";
    seen += test.outputsOverlap ? "overlapping parameters\n" : "disjoint parameters\n";
    if (test.besideHugeBuffer) seen += "huge buffers\n";
  }
  for (const char* path : {"resumable, for a loop that waits",
                           "resumable, for warp ops",
                           "resumable, for barriers",
                           "interchanged",
                           "split into phases",
                           "named barriers",
                           "prefetched",
                           "prefetches separated",
                           "a single pass knows its branches",
                           "a single pass keeps the last one's results",
                           "split into rows",
                           "with lanes swapped",
                           "a run-time stride apart",
                           "narrowed",
                           "overlapping parameters",
                           "disjoint parameters",
                           "huge buffers",
                           "neighbouring blocks run together",
                           "64 threads at once",
                           "32 threads at once, as 4 x 8-lane",
                           "32 threads at once, as 8 x 4-lane",
                           "more would not fit in registers",
                           "scalar code, as gathers",
                           "lanes exchange values",
                           "lanes may meet through memory",
                           "branch: may differ",
                           "load: one scalar",
                           "load: whole vectors\n",
                           "store: whole vectors\n",
                           "load: whole vectors, reversed",
                           "store: whole vectors, reversed",
                           "load: whole vectors, split into fields",
                           "store: fields merged",
                           "load: lane by lane, as neighbours",
                           "store: lane by lane, as neighbours",
                           "load: lane by lane, as it is volatile",
                           "gathered, unless the lanes turn out consecutive",
                           "scattered, unless the lanes turn out consecutive",
                           "gathered, as the address comes from data",
                           "scattered, as the address comes from data",
                           "atomic: combined",
                           "atomic: one range",
                           "atomic: tallied",
                           "more rows would push each other out",
                           "atomic: lane by lane"}) {
    EXPECT_TRUE(seen.find(path) != std::string::npos) << "no kernel reaches: " << path;
  }
}

/// A launch merges blocks only in a far larger grid than these kernels have.
TEST(RandomKernels, SurviveMergingTheirBlocks) {
  int merged = 0;
  for (uint64_t seed = 1; merged < 4 && seed < 1000; ++seed) {
    RandomKernel test(seed);
    ir::Kernel& kernel = test.program.kernels[0];
    const bool wholeWarps = test.block.count() == test.block.x && test.block.x % 32 == 0;
    if (!wholeWarps || test.grid.x == 1 || ir::anyOpHas(kernel, kernel.body, ir::BlockWide)) continue;
    const Output expected = interpret(test, test.program);
    cpu::mergeBlocks(kernel, test.block.x, test.grid.x);
    test.block.x *= std::exchange(test.grid.x, 1);
    requireEqual(interpret(test, test.program), expected, "the merged kernel");
    compareCpu(test, "", true);
    ++merged;
  }
  EXPECT_EQ(merged, 4);
}

using RunningOn = ::testing::TestWithParam<std::string>;

TEST_P(RunningOn, GivesTheInterpretersBytes) {
  forRandomKernels(kUsualCount, [](const RandomKernel& test) { compareCpu(test, GetParam(), true); });
}

INSTANTIATE_TEST_SUITE_P(RandomKernels, RunningOn, ::testing::ValuesIn(processorsThatRunHere()), nameOf);

TEST(RandomKernels, RunAlikeWithAnyTunedParameters) {
  const std::vector<runtime::Tunable> tunables = cpu::tunablesOf(false);
  forRandomKernels(12, [&](const RandomKernel& test) {
    const std::string text = ir::print(test.program);
    std::seed_seq seed(text.begin(), text.end());
    std::mt19937 random(seed);
    runtime::Parameters parameters;
    for (const runtime::Tunable& tunable : tunables) {
      parameters[tunable.name] = tunable.values[random() % tunable.values.size()];
    }
    SCOPED_TRACE(runtime::describe(parameters));
    compareCpu(test, "", true, parameters);
  });
}

TEST(RandomKernels, RunAlikeOnTheCpuUnoptimised) {
  forRandomKernels(6, [](const RandomKernel& test) { compareCpu(test, "", false); });
}

using CompilingFor = ::testing::TestWithParam<std::string>;

TEST_P(CompilingFor, GivesAssembly) {
  forRandomKernels(8, [](const RandomKernel& test) {
    const std::string assembly = emit(test, GetParam(), cpu::OutputKind::Assembly);
    if (assembly.find("rewarp_entry:") == std::string::npos) throw std::runtime_error("there is no entry point");
  });
}

INSTANTIATE_TEST_SUITE_P(RandomKernels, CompilingFor, ::testing::Values("x86-64-v4", "neoverse-n1"), nameOf);

}  // namespace
}  // namespace rewarp::testing
