#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace rewarp::machine {

/// The work whose energy is measured, and the clock that it runs by. Times are in seconds.
class Load {
 public:
  struct Runs {
    uint64_t count = 0;
    double end = 0;  ///< Of the last.
  };

  virtual ~Load() = default;

  virtual double now() = 0;
  /// Runs in the background, one after another, until one ends at `until` or later.
  virtual void start(double until) = 0;
  /// Returns at `time`, or with the runs as soon as they are over. Throws if one has failed.
  virtual std::optional<Runs> waitUntil(double time) = 0;
};

/// Each run is `command`, with no shell and no input, and its output on our standard error. One that fails, or takes
/// longer than `timeout`, is a KernelFault Error.
std::unique_ptr<Load> repeatCommand(std::vector<std::string> command, double timeout);

}  // namespace rewarp::machine
