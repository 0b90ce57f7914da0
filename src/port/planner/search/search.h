#pragma once

#include <string>
#include <utility>
#include <vector>

#include "port/spec/binding.h"

namespace rewarp::port {
struct RunOptions;
}

namespace rewarp::port::planner {

/// A guess at a plan, with each part in the syntax of plans.
struct Draft {
  struct Output {
    std::string tensor;
    std::string index;
    std::string value;
  };

  std::vector<std::pair<std::string, std::string>> axes;  ///< Names and extents.
  std::vector<Output> outputs;
  std::string failure;  ///< Why there is no guess.
};

/// Runs the kernel at a small size, and searches for compositions of maps and folds that give the same results.
/// `seed` picks the data. The spec must give a whole launch.
Draft searchForPlan(const Binding& binding, const RunOptions& options, uint64_t seed);

}  // namespace rewarp::port::planner
