#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "rewarp/backend.h"

namespace rewarp {

struct ConformanceOptions {
  std::set<std::string, std::less<>> ops{};  ///< The ops to check; empty for all.
  uint64_t seed = 0;                         ///< Of the inputs that are not edge cases.
};

struct Conformance {
  struct Mismatch {
    std::string op;
    std::string message;  ///< The inputs and both results, or the back end's error.
    Program program;      ///< The smallest that was found to differ.
  };

  std::set<std::string> checked;
  std::set<std::string> skipped;  ///< The capabilities rule out every test of these.
  std::vector<Mismatch> mismatches;
};

/// Runs each op at each of its types on `backend` and in the interpreter. Results must have the same bits, but for
/// NaNs, and for maths functions, which must keep to the bounds in the capabilities.
REWARP_API Result<Conformance> checkConformance(const std::shared_ptr<Backend>& backend,
                                                const ConformanceOptions& options = {});

}  // namespace rewarp
