#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/elementwise.h"
#include "ir/program.h"

namespace rewarp::transform {

/// One dispatch of a chain.
struct Stage {
  std::vector<std::string> files;  ///< Those of the kernel's Program.
  ir::Kernel kernel;               ///< Optimised.
  analysis::Dispatch dispatch;
  std::string backend;   ///< Only stages with the same one are fused.
  std::string obstacle;  ///< If the caller knows why it must run alone.
};

/// Neighbouring stages that may run as one kernel.
struct FusionGroup {
  size_t first = 0;
  size_t size = 1;
  std::vector<analysis::Elementwise> forms;  ///< One for each stage; none if the only one is not elementwise.
  std::string reason;                        ///< Why its first stage does not join the group before.
};

/// Splits a chain into the longest runs, from the left, in which no element can affect another: they have as many
/// elements, and each array that is written is touched only at the element's own bytes.
std::vector<FusionGroup> groupForFusion(std::span<const Stage> stages);

}  // namespace rewarp::transform
