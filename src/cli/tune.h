#pragma once

#include <string>

#include "cli/commands.h"

namespace rewarp::cli {

struct TuneFlags : RunFlags {
  std::string searchSpace = "small";
};

int tune(const TuneFlags& flags, Console& console);

}  // namespace rewarp::cli
