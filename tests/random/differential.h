#pragma once

#include <functional>
#include <string_view>

#include "random_kernel.h"

namespace rewarp::testing {

/// Runs `check` on `usualCount` kernels from seed 1, or on those that $REWARP_RANDOM_COUNT and $REWARP_RANDOM_SEED
/// name. The test fails, and this returns, at the first that makes it throw.
void forRandomKernels(uint64_t usualCount, const std::function<void(const RandomKernel&)>& check, bool modest = false);

/// These throw, and blame `who`.
void requireEqual(const Output& actual, const Output& expected, std::string_view who);
Output interpret(const RandomKernel& test, const ir::Program& program, std::string_view who = "the original",
                 uint64_t schedule = 0);

}  // namespace rewarp::testing
