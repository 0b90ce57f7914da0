#pragma once

#include <string>
#include <vector>

#include "backend/ascendc/project/case.h"
#include "backend/ascendc/project/operator.h"
#include "cli/launch.h"

namespace rewarp::cli {

/// The operator that the back end makes of the spec's launch, and that launch.
std::pair<ascendc::Operator, ascendc::Case> portToAscend(const RunFlags& flags, const Launcher& launcher);

/// That of --target scaffold, where nothing runs.
port::VerificationReport reportOfScaffold(Launcher& launcher);

/// Warns of where the Ascend C or TileLang code may differ from the kernel, and with --out writes its project. `report`
/// is null if nothing has run. Returns rows for the command's text.
std::string finishAscendPort(const RunFlags& flags, Launcher& launcher, const port::VerificationReport* report,
                             Console& console);

/// Where that code is known to compute otherwise than the kernel, which may explain a mismatch.
std::vector<RelatedLocation> departuresOfAscendPort(const RunFlags& flags, const Launcher& launcher);

}  // namespace rewarp::cli
