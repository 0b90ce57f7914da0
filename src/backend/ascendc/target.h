#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "backend/ascendc/project/case.h"
#include "backend/ascendc/project/operator.h"
#include "rewarp/backend.h"
#include "runtime/parameters.h"

namespace rewarp::ascendc {

/// What builds and runs an operator's files.
struct Target {
  /// From the options "npu-arch", "npu-target", "npu-mode" and "npu-tiling". Throws a BadInput Error for a value that
  /// is none, and an Unsupported one if the toolkit is wanted and missing.
  static Target choose(const BackendOptions& options);

  std::string describe() const;
  /// Writes the host program's files in `folder`, which must be new, builds them, and returns the program.
  std::filesystem::path build(const Operator& op, const std::filesystem::path& folder) const;
  /// Leaves the results in the launch's memories.
  void run(const Operator& op, Case& launch) const;

  std::string architecture;
  std::string mode;                           ///< The toolkit's cpu, sim or npu; empty for rewarp's model.
  std::optional<runtime::Parameters> limits;  ///< Without them, those that `rewarp tune` has kept hold.
};

}  // namespace rewarp::ascendc
