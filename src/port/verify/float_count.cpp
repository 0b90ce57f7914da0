#include "port/verify/float_count.h"

#include <algorithm>
#include <random>

#include "port/verify/reference.h"

namespace rewarp::port {
namespace {

using interpreter::Outcome;

/// In the interpreter's operations: what a sample aims at, and where it is given up.
constexpr uint64_t kAim = 10'000'000;
constexpr uint64_t kBudget = 50'000'000;

/// One from each of `wanted` equal parts of the grid. Unlike verification, this must not favour the edges.
std::vector<uint64_t> spreadBlocks(uint64_t total, uint64_t wanted, uint64_t seed) {
  if (wanted == total) return {};
  const auto startOf = [&](uint64_t part) { return total / wanted * part + total % wanted * part / wanted; };
  std::mt19937_64 random(seed);
  std::vector<uint64_t> blocks(wanted);
  for (uint64_t i = 0; i < wanted; ++i) blocks[i] = startOf(i) + random() % (startOf(i + 1) - startOf(i));
  return blocks;
}

interpreter::Result interpretSpread(const Workload& input, const RunOptions& options) {
  const uint64_t total = input.launch.grid.count();
  const auto interpret = [&](uint64_t wanted) {
    const std::vector<uint64_t> blocks = spreadBlocks(total, wanted, options.data.seed);
    return interpretWith(input, options, {.operationBudget = kBudget, .blocks = blocks}).result;
  };
  interpreter::Result result = interpret(1);
  if (result.outcome == Outcome::Finished) {
    const uint64_t wanted = std::min(kAim / result.operations, total);
    if (wanted > 1) result = interpret(wanted);
  }
  // Blocks differ in cost, and the first may have been a cheap one.
  while (result.outcome == Outcome::BudgetExpired && result.blocksFinished > 1) {
    result = interpret(result.blocksFinished / 2);
  }
  return result.outcome == Outcome::NeedsAllBlocks ? interpret(total) : result;
}

}  // namespace

FloatCount countFloatOperations(const Workload& input, const RunOptions& options) {
  const interpreter::Result result = interpretSpread(input, options);
  if (result.hasErrors()) return {.obstacle = "the interpreter stops at a fault, " + result.diagnostics.front().code};
  if (result.outcome != Outcome::Finished) return {.obstacle = "it would take the interpreter too long"};
  const uint64_t total = input.launch.grid.count();
  return {1.0 * result.floatOperations * total / result.blocksFinished, result.blocksFinished,
          result.blocksFinished < total};
}

}  // namespace rewarp::port
