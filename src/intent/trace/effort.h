#pragma once

#include <chrono>
#include <cstdint>
#include <exception>
#include <string>
#include <utility>

#include "intent/plan/theorem.h"

namespace rewarp::intent {

/// Abandons a proof. It never leaves the prover.
struct GiveUp : std::exception {
  explicit GiveUp(std::string reason, ir::Location location = {}, bool isBudget = false)
      : obstacle{std::move(reason), location, isBudget} {}

  Obstacle obstacle;
};

/// Holds a proof to its budget.
class Effort {
 public:
  Effort(std::chrono::duration<double> time, uint64_t bytes) : time_(time), bytes_(bytes) {}

  /// Counts steps of some nanoseconds each, and looks at the clock now and then.
  void spend(uint64_t steps) {
    constexpr uint64_t kStepsPerLook = 1 << 14;
    steps_ += steps;
    if (steps_ < kStepsPerLook) return;
    steps_ = 0;
    if (Clock::now() - start_ > time_) throw GiveUp("the time budget ran out", {}, true);
  }

  void requireRoom(uint64_t bytes) const {
    if (bytes > bytes_) throw GiveUp("the memory budget ran out", {}, true);
  }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start_ = Clock::now();
  std::chrono::duration<double> time_;
  uint64_t bytes_;
  uint64_t steps_ = 0;
};

}  // namespace rewarp::intent
