#pragma once

#include "port/profile/report.h"

namespace rewarp::port {

inline constexpr const char* kProfilerOutput = "stdout.log";

/// Reads the CSV files that `msprof op` has left anywhere under `folder`, by their headers, and what it printed from
/// the file kProfilerOutput there. What it printed gives the launches only if there are no files.
/// Throws an Unsupported Error, at the file and line, for a table that is damaged or lacks a name or a duration.
Profile readProfile(const std::filesystem::path& folder);

}  // namespace rewarp::port
