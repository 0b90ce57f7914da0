#pragma once

#include <optional>
#include <string>

#include "port/verify/workload.h"

namespace rewarp::port {

/// The floating-point operations of a launch, as interpreter::Result::floatOperations counts them.
struct FloatCount {
  std::optional<double> operations;
  /// Unless this is the whole grid, `operations` is scaled up from them.
  uint64_t blocksCounted = 0;
  bool isEstimate = false;
  std::string obstacle;  ///< Why there is no count.
};

/// Interprets as many blocks of a copy of `input` as take a fraction of a second, spread evenly over the grid.
FloatCount countFloatOperations(const Workload& input, const RunOptions& options);

}  // namespace rewarp::port
