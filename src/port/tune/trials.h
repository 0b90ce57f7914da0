#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "port/verify/workload.h"

namespace rewarp::port {

/// What became of one pipeline's launches.
struct Trial {
  enum class Results : uint8_t {
    Identical,  ///< To the verified ones, bit for bit.
    Close,      ///< Within the spec's tolerance of them.
    Different,
    None,  ///< The launch faulted or was stopped.
  };

  Results results = Results::None;
  std::string fault;
  std::vector<double> seconds;
};

/// Times pipelines for one launch against each other. Each call runs in a forked child, on the same input every time.
class Trials {
 public:
  Trials(const runtime::Backend& backend, const RunOptions& options, const Workload& input)
      : backend_(backend), options_(options), input_(input) {}

  /// Runs each, and compares its results with `verified`. Those that look fastest are then timed some more. One that
  /// takes far longer than the first is stopped.
  std::vector<Trial> screen(std::span<runtime::Pipeline* const> pipelines, const Workload& verified) const;

  /// Fresh samples of each, taken in turns, so that all meet the same load.
  std::vector<Trial> race(std::span<runtime::Pipeline* const> pipelines) const;

 private:
  const runtime::Backend& backend_;
  const RunOptions& options_;
  const Workload& input_;
};

/// Those with results, the fastest first.
std::vector<size_t> rank(std::span<const Trial> trials);

}  // namespace rewarp::port
