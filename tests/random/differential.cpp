#include "differential.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "interpreter/interpreter.h"
#include "ir/text.h"
#include "ir/verify.h"
#include "support/environment.h"

namespace rewarp::testing {
namespace {

uint64_t setting(const char* name, uint64_t usual) {
  const std::optional<std::string> text = environmentVariable(name);
  return text ? std::stoull(*text) : usual;
}

}  // namespace

void forRandomKernels(uint64_t usualCount, const std::function<void(const RandomKernel&)>& check, bool modest) {
  const uint64_t first = setting("REWARP_RANDOM_SEED", 1);
  const uint64_t count = setting("REWARP_RANDOM_COUNT", usualCount);
  for (uint64_t seed = first; seed - first < count; ++seed) {
    const RandomKernel test(seed, modest);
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

Output interpret(const RandomKernel& test, const ir::Program& program, std::string_view who, uint64_t schedule) {
  std::vector<Diagnostic> faults = ir::verify(program);
  Output output = test.outputOf([&](const runtime::Launch& launch) {
    if (faults.empty())
      faults = interpreter::interpret(program, program.kernels[0], launch, {.seed = schedule}).diagnostics;
  });
  if (!faults.empty()) throw std::runtime_error(fmt::format("{} has {}: {}", who, faults[0].code, faults[0].message));
  return output;
}

}  // namespace rewarp::testing
