#pragma once

#include <string>

#include "cli/launch.h"

namespace rewarp::cli {

/// Warns of where the Ascend C or TileLang code may differ from the kernel, and with --out writes its project. `report`
/// is null if nothing has run. Returns rows for the command's text.
std::string finishAscendPort(const RunFlags& flags, Launcher& launcher, const port::VerificationReport* report,
                             Console& console);

}  // namespace rewarp::cli
