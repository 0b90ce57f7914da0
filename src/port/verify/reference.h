#pragma once

#include <memory>
#include <string>

#include "interpreter/interpreter.h"
#include "port/verify/workload.h"

namespace rewarp::port {

/// A run of the interpreter, and the memory that it left.
struct Reference {
  std::unique_ptr<Workload> workload;
  interpreter::Result result;
  /// False if only some blocks ran.
  bool whole = true;
  /// The operations of the whole launch; a guess unless it finished.
  double cost = 0;
  /// The start of what the kernel printed.
  std::string printed;

  bool finished() const { return result.outcome == interpreter::Outcome::Finished && !result.hasErrors(); }
};

/// Each of these runs on a copy of `input`, prints where that does, and takes the allowed faults and the progress
/// function from `run`.
Reference interpretWith(const Workload& input, const RunOptions& run, interpreter::Options options);

/// The whole launch, given up as soon as its pace shows that it would exceed `budget`.
Reference interpretWhole(const Workload& input, const RunOptions& run, uint64_t budget);

/// The first and last blocks, and as many others, picked by the seed, as `budget` allows a launch that costs `cost`.
Reference interpretSample(const Workload& input, const RunOptions& run, uint64_t budget, double cost);

}  // namespace rewarp::port
