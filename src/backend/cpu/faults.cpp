#include "backend/cpu/faults.h"

#include <fmt/core.h>

namespace rewarp::cpu {

Diagnostic describe(const WildAccess& access) {
  return {.code = "out_of_bounds",
          .message = access.address ? fmt::format("a thread accessed {:#x}, where there is no memory", *access.address)
                                    : "a thread accessed an invalid or misaligned address",
          .suggestedFix = "the reference back end names the thread and the line"};
}

Diagnostic describeTimeout(const ir::Kernel& kernel, const runtime::Launch& launch) {
  return {.code = "timeout",
          .message = fmt::format("`{}` did not end within {:g} s", kernel.name, launch.timeout->count()),
          .suggestedFix = "check that every loop ends, or raise the timeout"};
}

}  // namespace rewarp::cpu
