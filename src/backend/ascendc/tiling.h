#pragma once

#include <string_view>

#include "backend/ascendc/project/case.h"
#include "backend/ascendc/project/operator.h"
#include "runtime/parameters.h"

/// The parameters of the code for A2 and A3: "tile" and "cores", which are upper limits, and "buffers".
/// See docs/ascend-tuning.md.
namespace rewarp::ascendc {

/// Reads such as "tile=512,buffers=1", or "derived" for none. Throws a BadInput Error.
runtime::Parameters parseLimits(std::string_view text);
std::string printLimits(const runtime::Parameters& limits);

/// Those that `rewarp tune` has kept for this operator, at any size.
runtime::Parameters keptLimits(const Operator& op);
void keepLimits(const Operator& op, const runtime::Parameters& limits);

/// Puts them in the operator's files, and estimates each kernel's use of the chip at this launch.
/// Throws an Unsupported Error, with what would fit, for a tile that does not.
void applyLimits(Operator& op, const runtime::Parameters& limits, const ir::Kernel& kernel, const Case& launch);

/// What those estimates take for granted.
struct AssumedChip {
  int64_t vectorCores;
  int64_t bufferBytes;  ///< That a kernel may use.
};
AssumedChip assumedChip();

/// The greatest value of each parameter that a kernel of the operator gets.
runtime::Parameters parametersOf(const Operator& op);

/// Limits to try around those of `derived`, of which none come first: one parameter at a time, or every combination.
std::vector<runtime::Parameters> limitsAround(const Operator& derived, bool isExhaustive);

}  // namespace rewarp::ascendc
