#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "port/verify/report.h"
#include "port/verify/workload.h"

namespace rewarp::port {

struct VerifyOptions : RunOptions {
  /// The operations up to which a launch is interpreted whole.
  uint64_t budget = 100'000'000;
  bool edgeCases = true;
  /// Where the back end is known to compute otherwise than the kernel. It is asked only after a mismatch.
  std::function<std::vector<RelatedLocation>()> departures;
};

struct Verification {
  VerificationReport report;
  /// The user's launch as the back end left it; null unless the report says that it passed.
  std::unique_ptr<Workload> results;
};

/// Runs a kernel in the interpreter and on `backend`, and compares them; docs/verification.md says how.
/// A fault or a difference is in the report. Throws for bad input, and for what the back end cannot run.
/// It forks, so no other thread may be running.
Verification verify(const Binding& binding, const runtime::Backend& backend, const VerifyOptions& options);

}  // namespace rewarp::port
