#pragma once

#include <string>
#include <string_view>

namespace rewarp::ascendc {

/// Replaces the two brackets of each `<<<...>>>` in preprocessed text, as headers/ascend/model/launch.h describes, and
/// nothing else. Clang parses them only as CUDA, where it leaves a kernel's body out of the host's code.
std::string spellLaunchesAsCalls(std::string_view preprocessed);

}  // namespace rewarp::ascendc
