#pragma once

#include "backend/cpu/lower/gang.h"

namespace rewarp::cpu {

/// A rough estimate for a thread loop's body.
struct GangCost {
  /// Cycles for each thread, as scalar code and as vector code with these shapes.
  double scalar = 0;
  double vector = 0;
  /// Of `vector`, what goes to loops in which each lane walks its own row of a tensor.
  double rows = 0;
  /// The most vector values that are live at once where the time goes.
  uint32_t liveVectors = 0;
  std::vector<ir::Location> gathers;  ///< Accesses that go lane by lane, scatters and atomics too.
  /// It adds to consecutive floats, which costs least when a gang covers whole cache lines.
  bool addsRuns = false;
  /// It tests at run time whether a whole gang's addresses in a tensor are consecutive, which a wider gang's are less
  /// often.
  bool probes = false;
  bool hasLoop = false;
  bool branchesOnThreadId = false;
  /// A loop that all lanes run together carries a vector from one iteration to the next.
  bool hasRecurrence = false;
};

GangCost estimateCost(const ir::Kernel& kernel, const ir::Region& body, const Shapes& shapes);

}  // namespace rewarp::cpu
