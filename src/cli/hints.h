#pragma once

#include <string>

#include "cli/launch.h"

namespace rewarp::cli {

/// With --opt-level conservative, and once the record's verification has passed, gives the record the hints of the
/// back end's analyses. Returns rows for the command's text.
std::string addHints(const RunFlags& flags, Launcher& launcher, Console& console);

}  // namespace rewarp::cli
