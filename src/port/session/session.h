#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "port/contract/contract.h"
#include "port/contract/planning.h"
#include "port/profile/report.h"
#include "port/tune/hint.h"
#include "port/tune/report.h"
#include "port/verify/benchmark.h"
#include "port/verify/report.h"

namespace rewarp::port {

/// What one command learnt of one kernel. It holds no tensors.
struct Record {
  std::string command;  ///< As a shell takes it.
  std::filesystem::path spec;
  std::shared_ptr<const ir::Program> program;  ///< Null for a black box.
  bool programCacheHit = false;
  Contract contract;
  std::optional<Plan> plan;
  std::optional<PlanningReport> planning;
  std::optional<VerificationReport> verification;
  std::optional<PerformanceReport> performance;
  std::optional<TuningReport> tuning;
  std::optional<ProfileReport> profile;
  std::optional<std::vector<Hint>> hints;
  /// Those of the command, which include those of `verification`.
  std::vector<Diagnostic> diagnostics;
};

/// A path under `root` that no session has.
std::filesystem::path nameSession(const std::filesystem::path& root);

/// Makes a new folder under `root`, all at once, and returns it.
std::filesystem::path saveSession(const Record& record, const std::filesystem::path& root);

/// Writes the reports, the Program and its compiled code into `folder`, each file whole, and removes nothing.
void saveProject(const Record& record, const std::filesystem::path& folder);

}  // namespace rewarp::port
