#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "api/pipeline_state.h"

namespace rewarp::api {

/// An argument in the form that its parameter takes.
struct Slot {
  std::string scalar;  ///< Empty for a pointer.
  std::span<std::byte> array;
  std::optional<Resident> resident;
  bool isWritten = false;
  uint64_t start = 0;  ///< Where in the array the parameter points.

  bool overlaps(const Slot& other) const;
  bool isSameResident(const Slot& other) const {
    return resident && other.resident && &resident->state() == &other.resident->state();
  }
};

struct CheckedCall {
  std::vector<Slot> slots;  ///< With those that the persistent form adds.
  Policy policy;
  Extent grid;  ///< As the kernel sees it. It has no blocks if that follows from empty arrays.
  Extent block;
  Executable* executable = nullptr;
  std::optional<uint32_t> persistentBlocks;
  std::string routing;
  /// For a call that brings its own globals, how many slots they take before the arguments.
  size_t globalSlots = 0;
};

/// Throws for whatever can be refused without the back end's help. It touches none of the arrays.
CheckedCall checkCall(Pipeline::State& pipeline, const std::vector<Argument>& arguments, const Policy& policy);
/// The rest of that, for a call that has its slots and a policy with a grid.
CheckedCall checkBoundCall(Pipeline::State& pipeline, CheckedCall call);

}  // namespace rewarp::api
