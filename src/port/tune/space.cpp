#include "port/tune/space.h"

#include <algorithm>
#include <cstdlib>

namespace rewarp::port {

std::vector<runtime::Parameters> pointsOf(std::span<const runtime::Tunable> tunables, Space space) {
  std::vector<runtime::Parameters> points(1);
  for (const runtime::Tunable& tunable : tunables) {
    const size_t before = points.size();
    const auto centre = std::ranges::lower_bound(tunable.values, tunable.derived);
    for (auto value = tunable.values.begin(); value != tunable.values.end(); ++value) {
      if (space == Space::Small && std::abs(value - centre) > 1) continue;
      if (*value == tunable.derived && !tunable.variesByLoop) continue;
      for (size_t i = 0; i < before; ++i) {
        runtime::Parameters point = points[i];
        point[tunable.name] = *value;
        points.push_back(std::move(point));
      }
    }
  }
  return points;
}

}  // namespace rewarp::port
