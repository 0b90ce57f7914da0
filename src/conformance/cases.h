#pragma once

#include <string>
#include <vector>

#include "ir/opcode.h"

namespace rewarp::conformance {

/// A test of one op at one type, as Program text that every thread runs.
///
/// It gets its inputs as %a, %b and %c, and defines %r. It may leave a second result at %cell, and use $shared, which
/// has 8 bytes for each thread, and $local. Names with a capital are the whole kernel's: %Thread and %Local are the
/// thread's index in the grid and in its block, and $Dynamic is as large as $shared.
struct ConformanceCase {
  ir::Opcode op;
  std::vector<ir::Type> inputs;
  ir::Type result;
  std::string text;
  bool runsAlone = false;  ///< It ends threads, or changes how the whole kernel runs.
};

/// For every op but those of a back end's own lowering.
std::vector<ConformanceCase> conformanceCases();

}  // namespace rewarp::conformance
