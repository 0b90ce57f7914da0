#pragma once

#include <vector>

#include "api/check_call.h"
#include "rewarp/plan.h"

namespace rewarp::plan {

using Bytes = std::span<const std::byte>;

/// A plan's steps and results, checked. Each step's geometry is fixed in its policy, unless it has no blocks.
struct Chain {
  /// A step's parameter.
  struct Use {
    size_t step = 0;
    size_t parameter = 0;
  };

  Chain(std::vector<Step> steps, std::vector<Argument> results);

  const Parameter& parameterOf(Use use) const { return steps[use.step].pipeline.signature().parameters[use.parameter]; }
  const Argument& argumentOf(Use use) const { return steps[use.step].arguments[use.parameter]; }
  Bytes bytesOf(Use use) const { return calls[use.step].slots[use.parameter].array; }
  /// Such as "`y` of step 2".
  std::string nameOf(Use use) const;

  /// Whether the caller, or a step from `next` on, may read these bytes.
  bool isNeeded(Bytes bytes, size_t next) const;

  std::vector<Step> steps;
  std::vector<api::CheckedCall> calls;
  std::vector<Argument> results;
  std::vector<Use> arrays;                  ///< Every use of one that is not empty, in order.
  std::vector<std::optional<Use>> writers;  ///< The last of each result; none if it is empty.
  /// A step that may reach any memory through pointers that it loads.
  std::optional<size_t> opaqueStep;

 private:
  void addStep(size_t index);
  void checkResidents() const;
  std::optional<Use> findWriter(size_t result) const;
};

}  // namespace rewarp::plan
