#include "port/profile/report.h"

#include <algorithm>

namespace rewarp::port {

std::vector<double> Profile::secondsPerCall() const {
  std::map<std::string, size_t> seen;
  std::vector<double> seconds;
  for (const ProfiledLaunch& launch : launches) {
    const size_t call = seen[launch.kernel]++;
    seconds.resize(std::max(seconds.size(), call + 1));
    seconds[call] += launch.microseconds / 1e6;
  }
  // The profiler may stop in the middle of a call.
  for (const auto& [kernel, count] : seen) seconds.resize(std::min(seconds.size(), count));
  return seconds;
}

}  // namespace rewarp::port
