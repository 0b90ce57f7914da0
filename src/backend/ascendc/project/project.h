#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "backend/ascendc/project/case.h"
#include "backend/ascendc/project/operator.h"

namespace rewarp::ascendc {

/// The status with which the host program ends if the operator does not take its arguments.
inline constexpr int kRefusalStatus = 3;

/// A project may replace an earlier one, which has the file `mark`, but not the files of a repository that `--out`
/// happens to name. Throws a BadInput Error if any other folder has one of `names`.
void requireOwnFolder(const std::filesystem::path& folder, std::string_view mark, std::span<const std::string> names);

/// Writes all that building the host program needs, and returns the paths of that program's .asc files.
std::vector<std::filesystem::path> writeProgram(const Operator& op, const std::filesystem::path& folder);

/// The same, and the cases, the scripts, the PyTorch binding and a README. There must be a case. `verdict` is a
/// sentence on where the files have run.
void writeProject(const Operator& op, std::span<const Case> cases, const std::string& verdict,
                  const std::filesystem::path& folder);

}  // namespace rewarp::ascendc
