#pragma once

#include "port/profile/report.h"

namespace rewarp::port {

/// Runs `command` under `msprof op`, with no shell, and reads the result. `folder` must be new; it keeps the logs,
/// whatever happens. Throws an Unsupported Error if the profiler is missing, fails, hangs or captures no launch.
Profile runProfiler(const ProfilerOptions& options, const std::vector<std::string>& command,
                    const std::filesystem::path& folder);

}  // namespace rewarp::port
