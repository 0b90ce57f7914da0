#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "ir/opcode.h"

namespace rewarp::port::planner {

/// A set of a puzzle's folded axes, a bit each.
using AxisSet = unsigned;
inline constexpr size_t kMaxFoldedAxes = 4;

/// Some elements of an output, the samples, and what they may be made of. Texts are in the syntax of plans.
struct Puzzle {
  struct Axis {
    std::string name;
    size_t extent = 0;
    std::string count;  ///< The extent as a floating value.
  };

  /// A fold along `axis` may end at the index of an axis of the output.
  struct Limit {
    size_t axis = 0;
    std::string name;
    std::vector<size_t> indices;  ///< For each sample.
  };

  struct Leaf {
    std::string text;
    AxisSet axes = 0;
    /// For each sample, at each point of those axes, with the last innermost.
    std::vector<double> values;
    unsigned cost = 1;
    bool isScalar = false;
  };

  std::vector<Axis> axes;
  std::vector<Limit> limits;
  std::vector<Leaf> leaves;
  std::set<ir::Opcode> opcodes;  ///< Those that the kernel has. No other function is tried.
  /// A zero, if the kernel's maxima seem to start from one. No result shows that where their terms are magnitudes.
  std::string floor;
  std::vector<double> samples;
  std::vector<double> errors;  ///< How far the kernel's rounding may have moved each sample.
};

/// The cheapest composition of maps and folds that is found to give the samples. The bounds on the search count steps,
/// so that the answer does not depend on the machine's speed.
std::optional<std::string> solve(const Puzzle& puzzle);

}  // namespace rewarp::port::planner
