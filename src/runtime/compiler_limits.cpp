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

struct Limit {
  Limit(const char* variable, const char* unit, double byDefault) : variable(variable), unit(unit), value(byDefault) {
    const std::optional<std::string> text = environmentVariable(variable);
    if (!text) return;
    const char* end = text->data() + text->size();
    if (std::from_chars(text->data(), end, value).ptr == end && value > 0) return;
    refuseVariable(variable, "a number above 0", fmt::format("unset it for {} {}, or give `inf`", byDefault, unit));
  }

  [[noreturn]] void refuse() const {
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
  bool isLate = false;
  std::optional<ProcessResult> result = child.waitWhile([&](std::chrono::duration<double> waited) {
    isLate = waited.count() > time.value;
    return !isLate && static_cast<double>(child.privateBytes()) * 0x1p-30 <= memory.value;
  });
  if (!result) (isLate ? time : memory).refuse();
  return std::move(*result);
}

}  // namespace rewarp::runtime
