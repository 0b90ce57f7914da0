#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "conformance/cases.h"
#include "ir/program.h"
#include "rewarp/backend.h"

namespace rewarp::conformance {

/// Three inputs of each type for each thread: first all pairs of edge cases, then random ones.
std::vector<uint64_t> makeInputs(uint64_t seed);

/// Some cases, run as one kernel.
struct Trial {
  std::span<const ConformanceCase> cases;
  std::span<const uint64_t> inputs;
  std::optional<uint32_t> thread;  ///< Runs only this one, as the whole grid.
  bool hasConstants = false;       ///< That thread's inputs are in the Program.

  struct Difference {
    std::string message;
    std::optional<uint32_t> thread;
  };

  ir::Program write() const;
  /// `program` is what `write` gave, or less. Throws if it has a fault that is not part of the test.
  std::optional<Difference> compare(const ir::Program& program, const std::shared_ptr<Backend>& backend) const;
};

}  // namespace rewarp::conformance
