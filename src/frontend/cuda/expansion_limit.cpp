#include "frontend/cuda/expansion_limit.h"

#include <fmt/core.h>
#include <llvm/ADT/STLExtras.h>

#include "support/child.h"
#include "support/diagnostic.h"
#include "support/environment.h"

namespace rewarp::frontend {
namespace {

constexpr uint64_t kSuspectMiB = 256;
constexpr uint64_t kPreprocessorMiB = 512;

/// None if it is still running, and holds more than that.
std::optional<ProcessResult> waitWithin(Child& child, uint64_t mebibytes) {
  return child.waitWhile([&](auto) { return child.privateBytes() <= mebibytes << 20; });
}

Arguments joined(Arguments command, const Arguments& more) {
  llvm::append_range(command, more);
  return command;
}

}  // namespace

ProcessResult runWithinExpansionLimit(const Arguments& command, const Arguments& action) {
  Child clang(joined(command, action));
  if (environmentVariable("REWARP_COMPILE_GIB")) return clang.wait();
  if (std::optional<ProcessResult> result = waitWithin(clang, kSuspectMiB)) return std::move(*result);

  Child preprocessor(joined(command, {"-fsyntax-only", "-Xclang", "-Eonly"}));
  if (waitWithin(preprocessor, kPreprocessorMiB)) return clang.wait();
  throw Error(Failure::Unsupported,
              Diagnostic{.code = "compile_limit",
                         .message = fmt::format("the preprocessor was stopped at its limit of {} MiB of memory",
                                                kPreprocessorMiB),
                         .suggestedFix = "look for a macro or an #include that expands without end; otherwise set "
                                         "REWARP_COMPILE_GIB to what the whole compiler may take"});
}

}  // namespace rewarp::frontend
