#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "port/tune/verdict.h"
#include "runtime/parameters.h"

namespace rewarp::port {

struct Candidate {
  enum class Status : uint8_t {
    Finalist,    ///< Verified, and timed often enough for a verdict.
    Eliminated,  ///< Verified and timed, and too slow to time again.
    Estimated,   ///< Verified, with no device to time it.
    Duplicate,   ///< It is the same code as an earlier one.
    Refused,     ///< The back end cannot generate it.
    Failed,      ///< Its results are wrong, or it does not end.
    Unverified,  ///< Generated, and no result of it was compared.
  };

  runtime::Parameters parameters;
  Status status = Status::Refused;
  std::string detail;  ///< How it was verified, or why it was not.
  std::string artifactHash;
  std::vector<double> seconds;  ///< Measured, never estimated.
  std::optional<uint64_t> bufferBytes;
  /// By kernel: figures that are computed, never measured.
  std::map<std::string, runtime::Parameters> estimates;
  std::string project;
};

struct TuningReport {
  std::string searchSpace;
  /// The first has the derived parameters.
  std::vector<Candidate> candidates;
  /// Its numbers are those of `candidates`. None where nothing was measured.
  std::optional<Verdict> verdict;
  /// Later launches use the fastest candidate.
  bool isKept = false;
  std::string estimateBasis;  ///< What the candidates' estimates take for granted.

  /// Sets the verdict from the finalists, of which the first candidate must be one.
  void judgeFinalists();
  /// "winner"; "tie" where the fastest cannot be told from the derived parameters; "derived" where those are clearly
  /// the fastest; "unmeasured".
  std::string_view outcome() const;
};

std::string_view nameOf(Candidate::Status status);

}  // namespace rewarp::port
