#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "support/diagnostic.h"

namespace rewarp::port {

struct LaunchCheck {
  enum class Verdict : uint8_t { Verified, VerifiedInPart, Differs, Unchecked };

  std::string kernel;
  std::filesystem::path folder;
  Verdict verdict = Verdict::Unchecked;
  double maxAbsDiff = 0;
  /// It has an error only if the results differ.
  std::vector<Diagnostic> diagnostics;
};

std::string_view nameOf(LaunchCheck::Verdict verdict);

/// Interprets a SavedLaunch, and compares the results with those that the program got. Released code that breaks the
/// rules works on a GPU, so its faults are warnings.
LaunchCheck checkLaunch(const std::filesystem::path& folder);

}  // namespace rewarp::port
