#pragma once

#include <string>
#include <vector>

#include "port/contract/intents.h"
#include "port/equiv/trial.h"
#include "port/verify/verify.h"

namespace rewarp::port {

struct EquivOptions {
  VerifyOptions run;
  intent::Budget proof;
};

struct EquivReport {
  enum class Verdict : uint8_t { Proved, Tested, Refuted, Faulted };

  Verdict verdict = Verdict::Tested;
  /// For Proved; see intent::Equivalence.
  bool isExact = false;
  double errorProbability = 0;
  std::vector<FloatDifference> first;
  std::vector<FloatDifference> second;
  /// For Tested: why there is no proof, and the distributions on which the two agree.
  NoProof obstacle;
  std::vector<std::string> agreed;
  /// For Refuted, where the second kernel differs and on which input. For Faulted, the input alone.
  Refutation refutation;
  std::vector<Diagnostic> diagnostics;
};

std::string_view nameOf(EquivReport::Verdict verdict);

/// Whether the second kernel gives the first's outputs from the same tensors, which are matched by name; docs/cli.md
/// says how. Both bindings must be complete. Throws a BadInput Error if their tensors do not match, and an Unsupported
/// one if a launch is too large both to prove and to interpret.
EquivReport compareKernels(const Binding& first, const Binding& second, const EquivOptions& options);

}  // namespace rewarp::port
