#pragma once

#include <string>

#include "backend/ascendc/project/case.h"
#include "backend/ascendc/project/operator.h"
#include "rewarp/backend.h"

namespace rewarp::ascendc {

/// What builds and runs an operator's files.
struct Target {
  /// From the options "npu-arch", "npu-target" and "npu-mode". Throws a BadInput Error for a value that is none, and an
  /// Unsupported one if the toolkit is wanted and missing.
  static Target choose(const BackendOptions& options);

  std::string describe() const;
  /// Leaves the results in the launch's memories.
  void run(const Operator& op, Case& launch) const;

  std::string architecture;
  std::string mode;  ///< The toolkit's cpu, sim or npu; empty for rewarp's model.
};

}  // namespace rewarp::ascendc
