#pragma once

#include "port/tune/report.h"
#include "port/tune/space.h"
#include "port/verify/verify.h"

namespace rewarp::port {

struct Search {
  TuningReport report;
  std::vector<runtime::Tunable> tunables;
  /// One for each candidate that cannot be compiled, is wrong, or is stopped.
  std::vector<Diagnostic> warnings;
};

/// Generates, verifies and times candidates for whatever ran in `baseline`: the kernel's own code or its replacement.
/// That is a verification which passed with the derived parameters. docs/tuning.md gives the method. It forks, so no
/// other thread may be running.
Search search(const Binding& binding, const runtime::Backend& backend, const VerifyOptions& options,
              const Verification& baseline, Space space);

}  // namespace rewarp::port
