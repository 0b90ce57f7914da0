#pragma once

#include <string>
#include <vector>

#include "cli/shape.h"
#include "machine/shape.h"

namespace rewarp::cli {

struct FoundShape {
  machine::MachineShape shape;
  std::vector<std::string> devices;  ///< All that --device could pick.
};

/// From the file, tool or back end that the flags name. If they name none: from nvaccelinfo, else rocminfo, else the
/// CPU.
FoundShape findShape(const ShapeFlags& flags, Console& console);

}  // namespace rewarp::cli
