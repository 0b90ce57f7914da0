#include "backend/cpu/host.h"

#include <sched.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "support/control_groups.h"
#include "support/rounding.h"
#include "support/variables.h"

namespace rewarp::cpu {
namespace {

namespace fs = std::filesystem;

constexpr uint32_t kMaxThreads = 4096;

std::string readIdentity() {
  constexpr std::string_view kIdentifying[] = {"vendor_id", "cpu family",      "model",   "flags",
                                               "Features",  "CPU implementer", "CPU part"};
  utsname system{};
  uname(&system);
  std::string identity = system.machine;
  std::ifstream cpuinfo("/proc/cpuinfo");
  // An empty line ends the first core's entry.
  for (std::string line; std::getline(cpuinfo, line) && !line.empty();) {
    if (std::ranges::any_of(kIdentifying, [&](auto key) { return line.starts_with(key); })) identity += line;
  }
  return identity;
}

/// The limit that one group sets, in either version's files. No limit is "max" in one, and -1 in the other.
std::optional<uint32_t> coreLimitOf(const fs::path& group) {
  int64_t quota = 0;
  int64_t period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return divideUp(quota, period);
}

uint32_t affinityCount() {
  const AffinityMask mask = processAffinity();
  return std::max(CPU_COUNT_S(sizeof mask, mask.data()), 1);
}

}  // namespace

const std::string& processorIdentity() {
  static const std::string identity = readIdentity();
  return identity;
}

AffinityMask processAffinity() {
  AffinityMask mask{};
  sched_getaffinity(getpid(), sizeof mask, mask.data());
  return mask;
}

std::optional<uint32_t> cgroupCoreLimit(const fs::path& root) {
  std::optional<uint32_t> least;
  for (const fs::path& group : controlGroups(root)) {
    if (const auto limit = coreLimitOf(group)) least = std::min(*limit, least.value_or(*limit));
  }
  return least;
}

uint32_t usableThreads() {
  if (const auto count = countFromEnvironment("REWARP_THREADS", kMaxThreads, "unset REWARP_THREADS to use every core"))
    return *count;
  return std::min(affinityCount(), cgroupCoreLimit().value_or(kMaxThreads));
}

}  // namespace rewarp::cpu
