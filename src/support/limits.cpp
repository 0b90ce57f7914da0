#include "support/limits.h"

#include <fmt/core.h>

#include <csignal>

#include "support/diagnostic.h"

namespace rewarp {

void throwIfOutOfMemory(const std::string& tool, const ProcessResult& result) {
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
