#pragma once

#include "cli/tune.h"

namespace rewarp::cli {

int tuneCpu(const TuneFlags& flags, Console& console);

}  // namespace rewarp::cli
