#pragma once

#include <variant>
#include <vector>

#include "intent/plan/plan.h"

namespace rewarp::ascendc::vector {

using intent::AxisId;
using intent::NodeId;
using intent::Size;
using intent::TilePlan;

constexpr uint64_t bitOf(AxisId axis) { return uint64_t{1} << axis; }

/// Zero along an axis that the access lacks.
Size strideOf(const TilePlan::Access& access, AxisId axis);

/// One kernel on the vector cores. Its outputs have the same axes.
struct VectorStage {
  std::vector<TilePlan::Output> outputs;
  /// Consecutive elements of each output, along which the vectors run. None where elements are stored one by one.
  std::optional<AxisId> lane;
  /// The one output is a fold, of which each index of the output's one axis takes a share.
  bool isPartial = false;
};

/// c = a b for each point of `batch`, on the cube cores. The matrices are dense, and c is of f32 and row-major.
struct CubeStage {
  TilePlan::Access a;
  TilePlan::Access b;
  TilePlan::Access c;
  AxisId m = 0;
  AxisId n = 0;
  AxisId k = 0;
  std::vector<AxisId> batch;
  bool isATransposed = false;
  bool isBTransposed = false;
};

/// A plan as kernels that run one after another.
struct Stages {
  /// Its parameters after the kernel's are workspaces of f32, though its variables keep their numbers. One more, after
  /// the quotients, is the number of vector cores.
  TilePlan plan;
  std::vector<std::variant<VectorStage, CubeStage>> kernels;
  std::vector<Size> workspaces;  ///< The elements of each.
};

/// Matrix products go to the cube cores, and folds of a whole tensor are shared among the vector cores.
Stages splitIntoStages(const TilePlan& plan);

}  // namespace rewarp::ascendc::vector
