#include "support/limits.h"

#include <fmt/core.h>

#include <csignal>

#include "support/diagnostic.h"

namespace rewarp {

void throwIfOutOfResources(const std::string& tool, const ProcessResult& result) {
  if (result.signal == SIGXFSZ || result.signal == SIGXCPU) {
    const bool isSize = result.signal == SIGXFSZ;
    throw Error(Failure::Unsupported,
                Diagnostic{.code = "compile_limit",
                           .message = fmt::format("{} was stopped at the system's limit on {}", tool,
                                                  isSize ? "the size of a file" : "processor time"),
                           .suggestedFix = isSize ? "raise `ulimit -f`" : "raise `ulimit -t`"});
  }
  const auto says = [&](const char* words) { return result.errors.find(words) != std::string::npos; };
  const bool wasRefused = says("LLVM ERROR: out of memory") || says("'std::bad_alloc'");
  if (result.succeeded() || (!wasRefused && result.signal != SIGKILL)) return;
  throw Error(
      Failure::Unsupported,
      Diagnostic{.code = "out_of_memory",
                 .message = fmt::format(
                     "{} {}", tool,
                     wasRefused ? "ran out of memory" : "was killed, as it is when the machine runs out of memory"),
                 .suggestedFix = "look for a macro, a template or an #include that expands without end; "
                                 "otherwise raise `ulimit -v`, or build fewer files at once"});
}

}  // namespace rewarp
