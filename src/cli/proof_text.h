#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "port/contract/intents.h"
#include "port/equiv/trial.h"
#include "port/session/json.h"

/// What `info` and `equiv` both say of proofs and refutations.
namespace rewarp::cli {

/// Such as "bit for bit" or "over the reals, with an error probability below 1e-15".
std::string describeAgreement(bool isExact, double errorProbability);

/// A row for each.
std::string describe(const std::vector<port::FloatDifference>& differences);

std::string describe(const port::NoProof& obstacle);

/// An input, saved as a .npy file for each tensor that starts with values.
struct SavedInput {
  /// `folder` is empty for a new one under .rewarp/counterexamples.
  SavedInput(const port::Workload& input, std::filesystem::path folder);

  /// As the flags that give it to `rewarp run`.
  std::string flags() const;
  port::Json toJson() const;

  std::vector<std::pair<std::string, std::filesystem::path>> files;
};

}  // namespace rewarp::cli
