#include "port/verify/execute.h"

#include <fmt/core.h>

#include <algorithm>

#include "port/verify/reference.h"

namespace rewarp::port {
namespace {

using Seconds = std::chrono::duration<double>;

/// The user has waited already, so the search for an endless loop is brief.
constexpr Seconds kStallSearch{0.5};
constexpr Seconds kCrashSearch{10};

}  // namespace

std::string execute(const runtime::Backend& backend, const RunOptions& options,
                    const std::function<std::unique_ptr<Workload>()>& input,
                    const std::function<std::string(const Watchdog&)>& launches) {
  options.progress(fmt::format("running on {}", backend.name()));
  Ending ending = runIsolated(options.timeout, launches);
  if (ending.kind == Ending::Kind::Returned) return std::move(ending.text);

  const std::unique_ptr<Workload> workload = input();
  const ir::Kernel& kernel = workload->binding.kernel();
  const bool crashed = ending.kind == Ending::Kind::Crashed;
  const Reference search =
      interpretWith(*workload, options, {.timeout = std::min(options.timeout, crashed ? kCrashSearch : kStallSearch)});
  const Diagnostic* found = search.result.hasErrors() ? &search.result.diagnostics.front() : nullptr;
  if (found != nullptr && found->code != "timeout") throw Error(Failure::KernelFault, search.result.diagnostics);

  Diagnostic diagnostic{.location = workload->binding.program().resolve(kernel.location)};
  if (crashed) {
    diagnostic.code = "kernel_crashed";
    diagnostic.message = fmt::format("`{}` crashed on {}: {}", kernel.name, backend.name(), ending.text);
    diagnostic.suggestedFix = "it probably leaves its tensors; `rewarp run --backend reference` checks every access";
  } else {
    diagnostic.code = "timeout";
    diagnostic.message =
        fmt::format("`{}` did not end within {:g} s on {}", kernel.name, options.timeout.count(), backend.name());
    diagnostic.suggestedFix = "check the exit conditions of its loops, or raise --timeout";
    if (found != nullptr && found->location.line != 0) {
      diagnostic.location = found->location;
      diagnostic.label = "the interpreter was here when it was stopped";
    }
  }
  if (search.finished() && search.result.diagnostics.empty()) {
    diagnostic.suggestedFix =
        crashed ? "the interpreter runs it to the end without a fault, so this is a bug in rewarp: report it"
                : "the interpreter runs it to the end without a fault: raise --timeout, as a back end may start or "
                  "compile within that time; if it never ends, report it as a bug in rewarp";
  }
  throw Error(Failure::KernelFault, std::move(diagnostic));
}

}  // namespace rewarp::port
