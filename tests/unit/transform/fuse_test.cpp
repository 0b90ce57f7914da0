#include "transform/fuse.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <random>
#include <sstream>

#include "interpreter/interpreter.h"
#include "ir/text.h"
#include "ir/verify.h"
#include "support/files.h"
#include "transform/optimize.h"

namespace rewarp::transform {
namespace {

using analysis::Actual;

const ir::Program& stageKernels() {
  static const ir::Program program = [] {
    std::string text = readFile(REWARP_TESTS_DIR "/unit/transform/fuse.rir");
    for (const auto& [word, ops] : std::initializer_list<std::pair<std::string, std::string>>{
             {"INDEX", "FIRST %i = add %first, i32 0"},
             {"FIRST",
              "%block = block_id x %dim = block_dim x %thread = thread_id x %base = mul %block, %dim "
              "%first = add %base, %thread"},
             {"ADDRESSES", "%wide: i64 = sext %i %at = mul %wide, i64 4 %p = ptradd %x, %at %q = ptradd %y, %at"}}) {
      for (size_t at = text.find(word); at != std::string::npos; at = text.find(word))
        text.replace(at, word.size(), ops);
    }
    return ir::parse(text);
  }();
  return program;
}

const ir::Kernel& kernelNamed(const std::string& name) {
  return *std::ranges::find(stageKernels().kernels, name, &ir::Kernel::name);
}

/// Arrays a to d lie one after another. Array e starts one element into a.
constexpr uint32_t kLength = 40;
using Memory = std::array<uint32_t, 4 * kLength>;

Actual arrayOf(Memory& memory, char name) {
  return {reinterpret_cast<uintptr_t>(&memory[name == 'e' ? 1 : (name - 'a') * kLength]),
          (kLength - (name == 'e')) * sizeof memory[0]};
}

/// Each stage is a kernel, its x and y, n and the blocks of 8 threads, such as "twice ab 30 4".
std::vector<Stage> parseChain(const std::string& text, Memory& memory) {
  std::vector<Stage> stages;
  std::istringstream in(text);
  std::string name, arrays;
  for (uint32_t n = 0, blocks = 0; in >> name >> arrays >> n >> blocks;) {
    stages.push_back({.kernel = kernelNamed(name),
                      .dispatch = {{blocks}, {8}, {arrayOf(memory, arrays[0]), arrayOf(memory, arrays[1]), {n}}}});
    optimize(stages.back().kernel);
  }
  return stages;
}

bool interpret(const ir::Kernel& kernel, const analysis::Dispatch& dispatch, Memory& memory) {
  std::vector<const void*> arguments;
  arguments.reserve(dispatch.arguments.size());
  for (const Actual& actual : dispatch.arguments) arguments.push_back(&actual.bits);
  const runtime::Buffer all{"memory", reinterpret_cast<std::byte*>(memory.data()), sizeof memory};
  return !interpreter::interpret({}, kernel, {dispatch.grid, dispatch.block, 0, arguments, {&all, 1}}).hasErrors();
}

std::string fusedText(const std::string& chain, char needed) {
  Memory memory;
  const std::vector<Stage> stages = parseChain(chain, memory);
  const std::vector<FusionGroup> groups = groupForFusion(stages);
  EXPECT_EQ(groups.size(), 1) << groups.back().reason;
  return ir::print(
      fuse(stages, groups[0], [&](const Actual& array) { return array == arrayOf(memory, needed); }).program);
}

TEST(Fuse, ForwardsValuesAndStoresOnlyWhatIsNeeded) {
  EXPECT_EQ(
      fusedText("twice ab 30 4  strided bc 30 2  twice cd 30 5", 'd'),
      R"(kernel "twice+strided+twice"(%x.0: ptr, %y.0: ptr, %n.0: i32, %y.1: ptr, %n.1: i32, %y.2: ptr, %n.2: i32, %count: i32) {
  %0 = block_id x
  %1 = block_dim x
  %2 = mul %0, %1
  %3 = thread_id x
  %4 = add %2, %3
  %5 = ult %4, %count
  if %5 {
    %6: i64 = sext %4
    %7 = shl %6, i64 2
    %8 = ptradd %y.2, %7
    %9 = ptradd %x.0, %7
    %10: i32 = load %9
    %11 = shl %10, i32 2
    %12 = add %11, i32 14
    store %8, %12
  }
}
)");
}

TEST(Fuse, LoadsAndStoresOnceInPlace) {
  EXPECT_EQ(fusedText("strided aa 30 1  twice aa 30 4", 'a'),
            R"(kernel "strided+twice"(%x.0: ptr, %n.0: i32, %n.1: i32, %count: i32) {
  %0 = block_id x
  %1 = block_dim x
  %2 = mul %0, %1
  %3 = thread_id x
  %4 = add %2, %3
  %5 = ult %4, %count
  if %5 {
    %6: i64 = sext %4
    %7 = shl %6, i64 2
    %8 = ptradd %x.0, %7
    %9: i32 = load %8
    %10 = shl %9, i32 1
    %11 = add %10, i32 14
    store %8, %11
  }
}
)");
}

TEST(Fuse, SaysWhyNot) {
  for (const auto& [chain, reason] : std::initializer_list<std::pair<std::string, std::string>>{
           {"twice ab 30 4  shifted bc 30 4", "`x` of `shifted` is read elsewhere than at the thread's own element"},
           {"shifted ab 30 4  twice ca 30 4", "`x` of `shifted` is read elsewhere than at the thread's own element"},
           {"twice ab 30 4  first_element bc 30 4", "`x` of `first_element` is read elsewhere"},
           {"twice ab 30 4  wrapping bc 30 4", "`x` of `wrapping` is read elsewhere"},
           {"twice ab 30 4  twice bc 29 4", "`twice` has 29 elements, and `twice` has 30"},
           {"strided ab 30 3  twice bc 30 3", "`twice` has 24 elements, and `strided` has 30"},
           {"twice ab 30 4  total bc 30 4", "`total` uses `atomic_add`"},
           {"total bc 30 4  twice ab 30 4", "`total` uses `atomic_add`"},
           {"twice ba 30 4  twice ec 30 4", "`x` of `twice` partly overlaps `y` of `twice`, which is written"},
           {"twice ab 30 4  bytes bc 30 4", "`y` of `twice` has elements of 4 bytes, and `x` of `bytes` of 1"},
           {"twice ab 41 6  twice bc 41 6", "`y` of `twice` has fewer than 41 elements"},
           {"twice ab 30 4  lane bc 30 4", "`lane` depends on its thread or block"},
           {"twice ab 30 4  skipping bc 30 1", "`skipping` does not step by the grid"},
           {"twice ab 30 4  stopping bc 30 1", "`stopping` leaves its loop early"},
           {"strided ab 30 0  twice bc 30 4", "`strided` has no threads"},
           {"strided ab 2147483647 1  twice bc 30 4", "`strided` has indices beyond 2^31"}}) {
    Memory memory;
    const std::vector<FusionGroup> groups = groupForFusion(parseChain(chain, memory));
    ASSERT_EQ(groups.size(), 2) << chain;
    EXPECT_THAT(groups[1].reason, testing::StartsWith(reason));
  }
}

TEST(Fuse, AllowsAnyAccessToAnArrayThatNobodyWrites) {
  Memory memory;
  EXPECT_EQ(groupForFusion(parseChain("shifted ab 30 4  first_element ac 30 4  accumulate ec 30 4", memory)).size(), 1);
}

TEST(Fuse, RandomChainsAgreeWithTheUnfusedInterpreter) {
  std::mt19937 random(1);
  size_t fusedStages = 0;
  for (int round = 0; round < 400; ++round) {
    std::string chain;
    const uint32_t n = random() % (kLength - 1);
    for (uint32_t i = 2 + random() % 4; i > 0; --i) {
      const auto& kernels = stageKernels().kernels;
      chain += kernels[random() % (random() % 4 == 0 ? kernels.size() : 5)].name + ' ' + "aabbccdde"[random() % 9] +
               "abcd"[random() % 4] + ' ' + std::to_string(n + (random() % 10 == 0)) + (random() % 8 ? " 5 " : " 1 ");
    }
    SCOPED_TRACE(chain);
    Memory memory;
    std::ranges::generate(memory, std::ref(random));
    const Memory before = memory;
    const std::vector<Stage> stages = parseChain(chain, memory);
    const auto runAlone = [&](const Stage& stage) {
      return interpret(kernelNamed(stage.kernel.name), stage.dispatch, memory);
    };
    if (!std::ranges::all_of(stages, runAlone)) continue;
    const Memory expected = std::exchange(memory, before);

    // Only the last group may drop an array, since no later one reads it.
    const Actual unneeded = arrayOf(memory, 'd');
    for (const FusionGroup& group : groupForFusion(stages)) {
      if (group.forms.empty()) {
        ASSERT_TRUE(runAlone(stages[group.first]));
        continue;
      }
      const bool isLast = group.first + group.size == stages.size();
      const Fused fused = fuse(stages, group, [&](const Actual& array) { return !isLast || array != unneeded; });
      ASSERT_THAT(ir::verify(fused.program), testing::IsEmpty());
      analysis::Dispatch dispatch{{2}, {32}};
      for (const auto [stage, parameter] : fused.sources) {
        dispatch.arguments.push_back(stages[stage].dispatch.arguments[parameter]);
      }
      dispatch.arguments.push_back({group.forms[0].count});
      ASSERT_TRUE(interpret(fused.program.kernels[0], dispatch, memory));
      fusedStages += group.size - 1;
    }
    ASSERT_TRUE(std::equal(memory.begin(), memory.end() - kLength, expected.begin()));
  }
  EXPECT_GT(fusedStages, 300);
}

}  // namespace
}  // namespace rewarp::transform
