#pragma once

#include <sched.h>

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace rewarp::cpu {

/// Differs between any two processors that could get different code.
const std::string& processorIdentity();

using AffinityMask = std::array<cpu_set_t, 8>;
AffinityMask processAffinity();

/// How many cores' time this process's control groups grant, rounded up; none if they set no limit.
/// `root` holds proc and sys.
std::optional<uint32_t> cgroupCoreLimit(const std::filesystem::path& root = "/");

/// $REWARP_THREADS, else the cores that the affinity mask and the control groups allow.
/// Throws a BadInput Error if the variable is not a count.
uint32_t usableThreads();

}  // namespace rewarp::cpu
