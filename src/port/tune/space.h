#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runtime/parameters.h"

namespace rewarp::port {

enum class Space : uint8_t {
  Small,       ///< At most one step from the derived value, along every axis at once.
  Exhaustive,  ///< Every combination.
};

/// The first is empty: it is the derived point. A name that a point lacks has its derived value.
std::vector<runtime::Parameters> pointsOf(std::span<const runtime::Tunable> tunables, Space space);

}  // namespace rewarp::port
