#include "runtime/compiler_limits.h"

#include <fmt/core.h>

#include <charconv>

#include "support/child.h"
#include "support/diagnostic.h"
#include "support/environment.h"
#include "support/files.h"
#include "support/variables.h"

namespace rewarp::runtime {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr Seconds kBetweenLooks{0.05};

struct Limit {
  Limit(const char* variable, const char* unit, double byDefault) : variable(variable), unit(unit), value(byDefault) {
    const std::optional<std::string> text = environmentVariable(variable);
    if (!text) return;
    const char* end = text->data() + text->size();
    if (std::from_chars(text->data(), end, value).ptr == end && value > 0) return;
    refuseVariable(variable, "a number above 0", fmt::format("unset it for {} {}, or give `inf`", byDefault, unit));
  }

  void check(double used) const {
    if (used <= value) return;
    throw Error(Failure::Unsupported,
                Diagnostic{.code = "compile_limit",
                           .message = fmt::format("the compiler was stopped at its limit of {} {}", value, unit),
                           .suggestedFix = fmt::format("look for a macro, a template or an #include that expands "
                                                       "without end, or for a suspended rewarp; otherwise raise {}",
                                                       variable)});
  }

  const char* variable;
  const char* unit;
  double value;
};

}  // namespace

// Resource limits of the kernel's would count address space, and would end the compiler without saying why.
ProcessResult runWithinCompileLimits(const std::vector<std::string>& command) {
  const Limit time("REWARP_COMPILE_SECONDS", "s", 1800);
  const Limit memory("REWARP_COMPILE_GIB", "GiB of memory", 8);
  // A process that is killed cannot remove its own files. $TMPDIR must stay, as the spare cache is there.
  const TemporaryDirectory scratch;
  Child child(command, Child::Output::Captured, {"REWARP_SCRATCH=" + scratch.path().native()});
  // Counting the looks leaves out the time for which the job is suspended.
  for (Seconds waited = kBetweenLooks;; waited += kBetweenLooks) {
    if (std::optional<ProcessResult> result = child.waitFor(kBetweenLooks)) return std::move(*result);
    time.check(waited.count());
    memory.check(static_cast<double>(child.privateBytes()) * 0x1p-30);
  }
}

}  // namespace rewarp::runtime
